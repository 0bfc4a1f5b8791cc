"""Decide whether the rows in a file are the ones that a sweep would make."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from smoothbook._support import FilePath
from smoothbook.benchmark._cells import likeness
from smoothbook.benchmark._digests import Key, digest_settings, digest_split
from smoothbook.benchmark._sweep_file import Row, label_columns, read_rows
from smoothbook.benchmark._trials import Identity, Trial, seeded_globally

Runner = Callable[[Iterable[Trial]], Iterable[tuple[Identity, Row]]]


class _DifferentSweepError(Exception):
    pass


def stored_rows(
    path: FilePath | None, columns: list[str], trials: list[Trial], retry: bool, run: Runner
) -> dict[Identity, Row]:
    """Return the rows that need not be run again, or refuse the file with the reason."""
    if path is None or not Path(path).exists() or not Path(path).stat().st_size:
        return {}
    found, listed = read_rows(path)
    by_identity = {trial.identity: trial for trial in trials}
    try:
        if set(found) != set(columns):
            raise _DifferentSweepError(f"its columns are {found}, not {columns}")
        rows = _match(listed, label_columns(columns), by_identity)
        rows = {one: row for one, row in rows.items() if row["status"] == "ok" or not retry}
        _compare_digests(rows, by_identity)
        _repeat_fits(rows, by_identity, columns[columns.index("seconds") + 1 : -2], run)
    except _DifferentSweepError as reason:
        raise ValueError(
            f"{path} holds a different sweep, and was left as it is: {reason}. Choose another "
            "path, or delete those rows."
        ) from None
    return rows


def _match(
    listed: list[Row], labels: Iterable[str], trials: Mapping[Identity, Trial]
) -> dict[Identity, Row]:
    """Find each row's trial, though a spreadsheet or version 1 has respelled its cells."""
    spellings: dict[str, dict[str, str]] = {}
    for name in labels:
        own = {trial.labels[name] for trial in trials.values() if name in trial.labels}
        alike = defaultdict(list)
        for cell in own:
            alike[likeness(cell)].append(cell)
        stored = {row[name] for row in listed} - own - {""}
        spellings[name] = {s: alike[likeness(s)][0] for s in stored if len(alike[likeness(s)]) == 1}
    rows: dict[Identity, Row] = {}
    for row in listed:
        cells = {name: of.get(row[name], row[name]) for name, of in spellings.items() if row[name]}
        identity = frozenset(cells.items())
        if identity not in trials:
            raise _DifferentSweepError(f"this sweep has no fit {_show(cells)}")
        if identity in rows:
            raise _DifferentSweepError(f"it has two different rows for {_show(cells)}")
        rows[identity] = row | cells
    return rows


def _compare_digests(rows: Mapping[Identity, Row], trials: Mapping[Identity, Trial]) -> None:
    """Draw each stored row's data again, once for all learners, and look at the settings."""
    data: dict[tuple[int, int], str] = {}
    settings: dict[int, str] = {}
    for identity, row in rows.items():
        if (key := Key.read(row["key"])) is None:
            continue
        labels, task, learner, seed = trials[identity]
        if (id(task), seed) not in data:
            with seeded_globally(seed):
                data[id(task), seed] = digest_split(task.draw(seed))
        if id(learner) not in settings:
            settings[id(learner)] = digest_settings(learner)
        if key.data != data[id(task), seed]:
            raise _DifferentSweepError(f"the task {labels['task']} now draws other data")
        if key.settings != settings[id(learner)]:
            raise _DifferentSweepError(
                f"the learner {labels['learner']} now has another class or other settings"
            )


def _repeat_fits(
    rows: Mapping[Identity, Row], trials: Mapping[Identity, Trial], measures: list[str], run: Runner
) -> None:
    """Repeat one stored fit of each learner on each task."""
    chosen: dict[tuple[str, str], Trial] = {}
    for identity in sorted(rows, key=lambda one: _insensitivity(rows[one])):
        chosen.setdefault((rows[identity]["task"], rows[identity]["learner"]), trials[identity])
    repeated = dict(run(chosen.values()))
    for trial in chosen.values():
        stored, fresh = rows[trial.identity], repeated[trial.identity]
        key, fresh_key = Key.read(stored["key"]), Key.read(fresh["key"])
        is_alike = stored["status"] == fresh["status"] and _agree(stored, fresh, "error")
        if not is_alike and key in (None, fresh_key) and _is_rounded(stored, fresh):
            raise _DifferentSweepError(
                f"the error {fresh['error']} of {_show(trial.labels)} is stored as "
                f"{stored['error']}. Either it has been rounded, as a spreadsheet does when it "
                f"shows fewer digits, or the learner {trial.labels['learner']} has changed"
            )
        if not is_alike or key not in (None, fresh_key):
            raise _DifferentSweepError(_describe_change(trial, stored, fresh, key is None))
        if changed := [name for name in measures if not _agree(stored, fresh, name)]:
            # A measure such as a time differs from itself, and so cannot be checked.
            ((_, again),) = run([trial])
            for name in (name for name in changed if _agree(fresh, again, name)):
                raise _DifferentSweepError(
                    f"the measure {name!r}, or the learner {trial.labels['learner']}, has changed: "
                    f"{stored[name] or 'nothing'} was stored, and now it is {fresh.get(name)}"
                )


def _insensitivity(row: Row) -> tuple[bool, bool, float]:
    """Prefer a fit that is good but not perfect, which is the likeliest to show a change."""
    error = float(row["error"] or "inf")
    return row["status"] != "ok", not error > 0, error


def _agree(one: Row, other: Row, name: str) -> bool:
    a, b = (float(row.get(name) or "nan") for row in (one, other))
    return math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9) or (math.isnan(a) and math.isnan(b))


def _is_rounded(stored: Row, fresh: Row) -> bool:
    decimals = len(stored["error"].partition(".")[2])
    before, now = (float(row.get("error") or "nan") for row in (stored, fresh))
    return decimals > 0 and abs(before - now) <= 0.5 * 10.0**-decimals


def _describe_change(trial: Trial, stored: Row, fresh: Row, may_be_the_task: bool) -> str:
    before, now = (
        f"the error {row['error']}" if row["status"] == "ok" else f"the status {row['status']}"
        for row in (stored, fresh)
    )
    culprit = f"the learner {trial.labels['learner']}"
    culprit += f", or the task {trial.labels['task']}," * may_be_the_task
    advice = (
        "A learner can resume only if its random_state fixes what it does"
        if stored["status"] == "ok"
        else "To run failed fits again, pass retry=True"
    )
    outcome = "gets other rows wrong" if before == now else f"has {now}"
    return f"{culprit} has changed. {_show(trial.labels)} had {before}, and now {outcome}. {advice}"


def _show(cells: Mapping[str, str]) -> str:
    return "(" + ", ".join(f"{name}={cell}" for name, cell in cells.items()) + ")"
