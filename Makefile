PYTHON ?= python3
VENV := .venv
EXTRAS := book,dask,dev
BIN := $(VENV)/bin
INSTALLED := $(VENV)/installed

# Notebook kernels are started as "python", which must be the environment's.
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: book test lab browser-test clean

# A fit that has to compile would leave its progress bar in the page.
book: export TQDM_MININTERVAL := inf
book: $(INSTALLED)
	$(BIN)/jupyter-book clean .
	$(BIN)/jupyter-book build . --warningiserror --keep-going --nitpick
	@echo "The book is at $(CURDIR)/_build/html/index.html"

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest -n 2
	$(BIN)/pytest -n 2 --nbmake --nbmake-timeout=900 book

lab: $(INSTALLED)
	$(BIN)/jupyter lab book

# Needs Chromium on the PATH, and a built book.
browser-test: $(INSTALLED)
	$(BIN)/pytest -m browser tests/book

clean:
	rm -rf _build

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $@
