"""Run experiments, and read the measurements that the book reports."""

from smoothbook.benchmark._plots import plot_curves, plot_table
from smoothbook.benchmark._results import load_results
from smoothbook.benchmark._results import save_results as save_results
from smoothbook.benchmark._sweep import examples_needed, sweep
from smoothbook.benchmark._sweep_file import load_sweep
from smoothbook.benchmark._tasks import FamilyTask, Split, TableTask, TargetTask, Task

__all__ = [
    "FamilyTask",
    "Split",
    "TableTask",
    "TargetTask",
    "Task",
    "examples_needed",
    "load_results",
    "load_sweep",
    "plot_curves",
    "plot_table",
    "sweep",
]
