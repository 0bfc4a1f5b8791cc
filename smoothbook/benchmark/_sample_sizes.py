"""Choose the sample sizes to fit, in search of the one at which the error becomes small enough."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from smoothbook.benchmark._trials import Identity, Trial

Verdict = Callable[[Trial], bool | None]  # None for a fit that has not been run yet.


def visited(trials: list[Trial], is_enough: Verdict, near_crossing: bool) -> set[Identity]:
    """Return the fits that the search has needed so far, with the next one of each series."""
    groups: dict[Identity, dict[int, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for trial in sorted(trials, key=lambda trial: (trial.seed, float(trial.labels["m"]))):
        group = frozenset(item for item in trial.identity if item[0] not in ("m", "seed"))
        groups[group][trial.seed].append(trial)
    found: list[Trial] = []
    for by_seed in groups.values():
        waiting, start = list(by_seed.values()), 0
        if near_crossing:
            first = waiting.pop(0)
            low, start = -1, len(first)
            while start - low > 1:
                middle = (low + start) // 2
                found.append(first[middle])
                if (verdict := is_enough(first[middle])) is None:
                    waiting = []
                    break
                low, start = (low, middle) if verdict else (middle, start)
        for series in waiting:
            found += _walk(series, min(start, len(series) - 1), is_enough)
    return {trial.identity for trial in found}


def _walk(series: list[Trial], start: int, is_enough: Verdict) -> Iterator[Trial]:
    """Go down while the sample is enough, or up while it is not."""
    first = is_enough(series[start])
    for trial in series[start::-1] if first else series[start:]:
        yield trial
        if first is None or is_enough(trial) != first:
            return
