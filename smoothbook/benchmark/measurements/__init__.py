"""The measurements behind the book's stored results, one to a subcommand."""

from smoothbook.benchmark.measurements._command_line import main

__all__ = ["main"]
