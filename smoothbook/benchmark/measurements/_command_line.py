"""The subcommands of ``python -m smoothbook.benchmark``.

The subcommand NAME is the module `_NAME`, imported only when chosen. It has
`measure(**options) -> DataFrame`, and `add_arguments(parser)` if there are any options.
"""

import argparse
import importlib
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from smoothbook.benchmark import save_results

PROGRAM = "python -m smoothbook.benchmark"
MEASUREMENTS = {
    "race": "every learner's error on every family of targets",
    "examples": "the examples that the leading learners need for 5% error",
    "effects": "how those examples depend on c, noise and n",
    "finding": "false interactions, and the power to find a planted pair",
    "prediction": "test error beside the usual tools, on a folder of CSV files",
    "tables": "accuracy against model size on a folder of CSV files",
    "speed": "fitting and counting speed, beside the baselines",
    "scaling": "time and memory as examples, bits and threads grow",
    "startup": "the time to import, compile and load the kernels",
    "abstract": "Algorithm L on the example in the paper's abstract",
    "optimal": "the speed of the exact tree search, beside pystreed and ConTree",
    "interactions": "the interaction learner on planted targets",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the chosen measurement, print its table, and store it if asked."""
    chooser = argparse.ArgumentParser(
        prog=PROGRAM,
        description="Run one of the book's measurements and print its table.",
        epilog="\n".join(f"  {name:<14}{summary}" for name, summary in MEASUREMENTS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    chooser.add_argument("name", choices=MEASUREMENTS, metavar="NAME", help="one of those below")
    chooser.add_argument("options", nargs=argparse.REMAINDER, help="see NAME --help")
    chosen = chooser.parse_args(arguments)

    module = importlib.import_module(f"smoothbook.benchmark.measurements._{chosen.name}")
    parser = argparse.ArgumentParser(
        prog=f"{PROGRAM} {chosen.name}", description=f"Measure {MEASUREMENTS[chosen.name]}."
    )
    parser.add_argument(
        "--output",
        type=_output_file,
        metavar="FILE",
        help="also write the table to this CSV file, with the command, hardware and versions",
    )
    if hasattr(module, "add_arguments"):
        module.add_arguments(parser)
    options = vars(parser.parse_args(chosen.options))
    command = _describe_command(parser, options)
    output = options.pop("output")

    try:
        table = module.measure(**options)
    except ModuleNotFoundError as error:
        parser.exit(1, f'{error}. The baselines come with: pip install "smoothbook[benchmark]"\n')
    except (OSError, ValueError) as error:
        parser.exit(1, f"{parser.prog}: error: {error}\n")
    try:
        print(table.to_string(index=False, float_format="{:.4g}".format, na_rep=""))
    finally:  # A closed pipe, or a name that the terminal cannot spell, must not lose the results.
        if output is not None:
            save_results(output, table, command)


def _output_file(text: str) -> Path:
    """Refuse a path that cannot be written now, and not after half an hour of measuring."""
    path = Path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder; name a file")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {path.parent} does not exist")
    return path


def _describe_command(parser: argparse.ArgumentParser, options: dict[str, Any]) -> str:
    """Spell the options that differ from their defaults, with a placeholder for each path."""
    words: list[str] = []
    for action in parser._actions:
        value = options.get(action.dest, action.default)
        if value == action.default or action.dest == "journal":
            continue
        words += action.option_strings[-1:]
        if isinstance(value, Path):
            words.append(str(action.metavar or action.dest.upper()))
        elif action.nargs != 0:
            words += map(str, value if isinstance(value, list) else [value])
    return f"{parser.prog} {shlex.join(words)}"
