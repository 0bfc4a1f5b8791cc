"""The package as a whole: what it exports, documents and imports."""

import ast
import inspect
import re
from functools import cached_property
from pathlib import Path

import pytest

import smoothbook
from smoothbook import benchmark, bounds, datasets, plot

ROOT = Path(__file__).parents[1]
PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (smoothbook, benchmark, bounds, datasets, plot)
    for name in module.__all__
    if callable(getattr(module, name))
}
LAYERS = (
    *("_support", "tables", "bits", "trees", "targets", "streams", "fourier", "bounds", "rivals"),
    *("extensions", "interactions", "boosting", "datasets", "plot", "benchmark", "__init__"),
)


def own_methods(cls):
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        is_ours = (getattr(member, "__module__", None) or "").startswith("smoothbook")
        if is_ours and not name.startswith("_") and not isinstance(member, cached_property):
            yield name, member


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_and_method_has_an_example(name):
    thing = PUBLIC[name]
    members = {name: thing, **dict(own_methods(thing) if inspect.isclass(thing) else ())}
    assert [key for key, one in members.items() if ">>>" not in (inspect.getdoc(one) or "")] == []


def test_the_reference_lists_exactly_the_public_names():
    listed = []
    for page in (ROOT / "book/reference/api").glob("*.md"):
        text = page.read_text(encoding="utf-8")
        module = re.search(r"currentmodule:: (\S+)", text)[1]
        names = re.findall(r"auto(?:class|function|exception):: (\S+)", text)
        listed += [f"{module}.{name}" for name in names]
    assert sorted(listed) == sorted(PUBLIC)


def test_no_released_name_or_parameter_has_gone():
    """Each line of the fixture is a name and the parameters that it had when it was released."""
    for line in (ROOT / "tests/fixtures/released-names.txt").read_text().splitlines():
        name, *parameters = line.split()
        owner, _, method = name.rpartition(".")
        thing = PUBLIC[name] if name in PUBLIC else getattr(PUBLIC[owner], method)
        if parameters:
            assert list(inspect.signature(thing).parameters)[: len(parameters)] == parameters, name


def imports_between_parts():
    """Only the top level counts: a method that draws imports its drawing code when it is called."""
    for path in (ROOT / "smoothbook").rglob("*.py"):
        part = path.relative_to(ROOT / "smoothbook").parts[0].removesuffix(".py")
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom) and node.module.startswith("smoothbook"):
                _, *inside = node.module.split(".")
                for target in [inside] if inside else [[alias.name] for alias in node.names]:
                    if target[0] != part:
                        yield part, target


def test_imports_point_one_way_and_stop_at_a_package_s_init():
    found = list(imports_between_parts())
    assert len(found) > 100
    assert [(part, to) for part, to in found if LAYERS.index(to[0]) > LAYERS.index(part)] == []
    assert [(part, to) for part, to in found if len(to) > 1] == []
