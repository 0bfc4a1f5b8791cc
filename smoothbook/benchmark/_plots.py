"""The standard plots of a sweep: curves against one setting, and a table of medians."""

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from smoothbook._support import COLORS, check_choice, learner_color

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AXIS_LABELS = {
    "m": "training examples $m$",
    "n": "bits $n$",
    "c": "perturbation $c$",
    "noise": "label noise",
    "error": "test error",
    "seconds": "CPU seconds to fit",
    "examples": "examples needed",
}
_MARKERS = "osD^vP<X>h"
_LOG_RATIO = 8


def plot_curves(
    results: pd.DataFrame,
    x: str = "m",
    y: str = "error",
    *,
    by: str = "learner",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw each learner's median over the seeds against a setting, in a band that holds them all.

    Fits that failed are left out, and the legend counts them. A learner that lacks the setting
    is a dashed level line. Where the median of :func:`examples_needed` is infinite, a hollow
    triangle stands at the largest size tried.

    Parameters
    ----------
    results : pandas.DataFrame
        The rows of one task, from :func:`sweep` or :func:`examples_needed`. Any setting other
        than `x` and `by` must have one value per curve, since a median would hide it.
    x, y : str
        The columns to draw. A setting that spans a wide positive range gets a log scale.
    by : str, default="learner"
        The column whose values get a curve each.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, in a new figure.

    Examples
    --------
    >>> import smoothbook as sb
    >>> from smoothbook import benchmark
    >>> task = benchmark.FamilyTask("tree", 3, n=20)
    >>> results = benchmark.sweep(task, sb.TopDownTreeClassifier(), {"m": [20, 80, 320]})
    >>> benchmark.plot_curves(results).get_xscale()
    'log'
    """
    results = _with_none_as_text(results)
    _check_one_value_per_seed(results, [x, by], y)
    ax = ax or _new_axes()
    places, is_log = _place(results[x], ax)
    curves = results.assign(_x=places).groupby(by, sort=False, dropna=False)
    colors = _colors([name for name, _ in curves], by)
    handles, labels = [], []
    for (name, rows), color, marker in zip(curves, colors, itertools.cycle(_MARKERS)):
        values = rows[y].astype(float)
        if rows["_x"].isna().all():
            handles.append(ax.axhline(values.median(), color=color, linestyle="--", linewidth=1.5))
        else:
            spread = values.groupby(rows["_x"]).agg(["min", "median", "max"])
            if "most_tried" in rows:
                limits = rows.groupby("_x")["most_tried"].max()
                beyond = limits[np.isinf(spread["median"])]
                ax.plot(beyond.index, beyond, "^", color=color, fillstyle="none", markersize=9)
                spread[["min", "max"]] = spread[["min", "max"]].clip(upper=limits, axis=0)
            handles += ax.plot(spread.index, spread["median"], color=color, marker=marker)
            ax.fill_between(spread.index, spread["min"], spread["max"], fc=color, alpha=0.15)
        label = str(name) if by in ("learner", "task") else f"{by} = {name}"
        n_failed = int((rows["status"] != "ok").sum()) if "status" in rows else 0
        labels.append(f"{label} ({n_failed} of {len(rows)} failed)" if n_failed else label)
    if is_log:
        ax.set_xscale("log")
    if y in ("seconds", "examples"):
        ax.set_yscale("log")
    ax.set_xlabel(_AXIS_LABELS.get(x, x), parse_math=x in _AXIS_LABELS)
    ax.set_ylabel(_AXIS_LABELS.get(y, y), parse_math=y in _AXIS_LABELS)
    # Names are set afterwards, because a legend drops those that begin with an underscore.
    for text, label in zip(ax.legend(handles, ["-"] * len(labels)).texts, labels, strict=True):
        text.set(text=label, parse_math=False)
    return ax


def plot_table(
    results: pd.DataFrame,
    rows: str = "learner",
    columns: str = "task",
    y: str = "error",
    *,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the medians over the seeds as a shaded table, with each column's smallest in bold.

    A cell says "failed" if all of its fits did, and has a star if some did.

    Parameters
    ----------
    results : pandas.DataFrame
        From :func:`sweep` or :func:`examples_needed`. Any setting other than `rows` and
        `columns` must have one value per cell.
    rows, columns : str
        The columns of `results` that label the table.
    y : str, default="error"
        The column to summarise. Larger values are darker.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default, in a new figure.

    Examples
    --------
    >>> import smoothbook as sb
    >>> from smoothbook import benchmark
    >>> tasks = {name: benchmark.FamilyTask(name, 3, n=20) for name in ("parity", "majority")}
    >>> ax = benchmark.plot_table(benchmark.sweep(tasks, sb.AdaBoost(n_estimators=10)))
    >>> ax.texts[1].get_text()
    '0.000'
    """
    results = _with_none_as_text(results)
    _check_one_value_per_seed(results, [rows, columns], y)
    (down, row_names), (across, column_names) = (
        pd.factorize(results[name], use_na_sentinel=False) for name in (rows, columns)
    )
    cells = results.groupby([down, across])
    medians = np.full((len(row_names), len(column_names)), np.nan)
    for place, cell in cells:
        medians[place] = cell[y].dropna().median()
    ax = ax or _new_axes((min(7, 2.5 + 0.7 * len(column_names)), 1.4 + 0.3 * len(row_names)))
    finite = np.isfinite(medians)
    top = medians[finite].max(initial=0) or 1
    # The scale stops short of the darkest shades, so that black text stays legible.
    shades = np.where(np.isinf(medians), top, medians)
    low = medians[finite].min(initial=0)
    ax.imshow(shades, cmap="Oranges", vmin=low, vmax=top + 0.5 * (top - low), aspect="auto")
    for (row, column), cell in cells:
        value = medians[row, column]
        is_best = np.isfinite(value) and value == np.nanmin(medians[:, column])
        style: dict[str, Any] = {"ha": "center", "va": "center", "fontsize": "small"}
        weight = "bold" if is_best else "normal"
        ax.text(column, row, _cell_text(value, cell, y), color="black", weight=weight, **style)
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(column_names)), map(str, column_names), parse_math=False, **slant)
    ax.set_yticks(range(len(row_names)), map(str, row_names), parse_math=False)
    for name, axis in ((rows, ax.yaxis), (columns, ax.xaxis)):
        if name not in ("learner", "task"):
            axis.set_label_text(_AXIS_LABELS.get(name, name), parse_math=name in _AXIS_LABELS)
    ax.set_title(f"Median {_AXIS_LABELS.get(y, y)}", parse_math=y in _AXIS_LABELS)
    ax.grid(visible=False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax


def _with_none_as_text(results: pd.DataFrame) -> pd.DataFrame:
    """Keep a setting of None apart from a missing one."""
    mixed = [name for name, kind in results.dtypes.items() if kind == np.dtype(object)]
    spell = {name: results[name].map(lambda one: "None" if one is None else one) for name in mixed}
    return results.assign(**spell)


def _cell_text(value: float, cell: pd.DataFrame, y: str) -> str:
    failed = (cell["status"] != "ok").to_numpy() if "status" in cell else np.array([False])
    if failed.all():
        return "failed"
    if np.isnan(value):
        return ""
    if np.isinf(value) and "most_tried" in cell:
        return f">{cell['most_tried'].max():,.0f}"
    digits = ".3f" if y == "error" else ",.0f" if abs(value) >= 100 else ".2g"
    return f"{value:{digits}}" + "*" * bool(failed.any())


def _new_axes(size: tuple[float, float] | None = None) -> "Axes":
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def _check_one_value_per_seed(results: pd.DataFrame, shown: list[str], y: str) -> None:
    for name in (*shown, y):
        check_choice("A column to plot", name, results.columns)
    if results.empty:
        raise ValueError("results has no rows to plot.")
    settings = results.loc[:, :"seed"].columns[:-1] if "seed" in results else []
    groups = results.groupby(shown, dropna=False)
    for name in settings:
        if name not in shown and groups[name].nunique(dropna=False).max() > 1:
            raise ValueError(
                f"The results have several values of {name!r}, which the plot would mix. Select "
                f"one first, as in results[results[{name!r}].isin([value, np.nan])]. The NaN keeps "
                "the tasks and learners that lack this setting."
            )


def _place(settings: pd.Series, ax: "Axes") -> tuple[pd.Series, bool]:
    """Return where each setting goes along the axis, and whether the scale should be log."""
    if settings.dtype.kind in "iuf":
        return settings, bool(settings.min() > 0 and settings.max() >= _LOG_RATIO * settings.min())
    codes, names = pd.factorize(settings)
    ax.set_xticks(range(len(names)), map(str, names), parse_math=False)
    return pd.Series(codes, settings.index).where(codes >= 0), False


def _colors(names: Iterable[Any], by: str) -> list[str]:
    """Give a learner its colour in the book, unless another curve already has that."""
    palette = list(COLORS.values())
    chosen: list[str] = []
    for name in names:
        unused = [color for color in palette if color not in chosen]
        own = learner_color(str(name)) if by == "learner" else None
        chosen.append(own if own in unused else (unused or palette)[0])
    return chosen
