"""Run one of the book's measurements: ``python -m smoothbook.benchmark --help``."""

from smoothbook.benchmark.measurements import main

if __name__ == "__main__":
    main()
