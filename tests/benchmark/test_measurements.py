"""The subcommands that run sweeps on synthetic targets."""

import io
import sys

import numpy as np
import pytest

from smoothbook import DecisionTree
from smoothbook.benchmark import FamilyTask, load_results, sweep
from smoothbook.benchmark.measurements import _examples, _finding, main
from smoothbook.benchmark.measurements._race import LEARNERS, TASKS
from tests.benchmark.libraries import skip_without_library


@pytest.mark.parametrize(
    ("name", "learner"),
    [("race", "Algorithm L"), ("effects", "Algorithm L"), ("finding", "pair test")],
)
def test_a_subcommand_makes_its_stored_results_again(name, learner, tmp_path):
    output = tmp_path / "results.csv"
    main([name, "--learners", learner, "--seeds", "1", "--jobs", "1", "--output", str(output)])
    fresh, stored = (
        load_results(output),
        load_results(name).query("learner == @learner and seed == 0"),
    )
    assert list(fresh) == list(stored)
    labels = list(fresh.loc[:, :"status"])
    assert fresh[labels].to_numpy().tolist() == stored[labels].to_numpy().tolist()
    np.testing.assert_allclose(fresh["error"], stored["error"], atol=0.002)
    assert fresh.attrs["command"].endswith(
        f"--output FILE --seeds 1 --jobs 1 --learners '{learner}'"
    )


@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_learns_a_single_bit(name):
    skip_without_library(name)
    learner = LEARNERS[name]()
    if "rows" in learner.get_params():
        learner.set_params(rows=0, fewest_fits=1)
    row = sweep(FamilyTask("parity", 1, n=6, m=300, c=0.3, m_test=200), learner, seeds=1).loc[0]
    assert (row["message"], row["error"]) == ("", 0)


def test_the_optimal_tree_is_told_each_targets_true_depth():
    for name, depth in _examples.DEPTHS.items():
        target = TASKS[name].draw(0).target
        assert depth == (target if isinstance(target, DecisionTree) else target.to_tree()).depth


def test_a_planted_pair_changes_only_the_labels():
    without, planted = (_finding.Design("bits", "straight", size).draw(0) for size in (0, 0.2))
    assert np.array_equal(without.X, planted.X)
    product = (planted.X - planted.X.mean(axis=0))[:, planted.target.pair].prod(axis=1)
    assert np.corrcoef(planted.y - without.y, product)[0, 1] > 0.99


def test_a_missing_baseline_is_named_before_anything_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(SystemExit):
        main(["race", "--learners", "Algorithm L", "LightGBM", "--journal", str(tmp_path)])
    assert "smoothbook[benchmark]" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("output", "message"), [(".", "is a folder"), ("no/x.csv", "not exist")])
def test_an_output_that_cannot_be_written_is_refused_at_once(output, message, tmp_path, capsys):
    with pytest.raises(SystemExit):
        main(["race", "--output", str(tmp_path / output)])
    assert message in capsys.readouterr().err


def test_the_results_are_saved_even_if_they_cannot_be_printed(tmp_path, monkeypatch):
    closed = io.StringIO()
    closed.close()
    monkeypatch.setattr(sys, "stdout", closed)
    output = tmp_path / "results.csv"
    with pytest.raises(ValueError, match="closed file"):
        main(
            [
                "race",
                "--learners",
                "Algorithm L",
                "--seeds",
                "1",
                "--jobs",
                "1",
                "--output",
                str(output),
            ]
        )
    assert len(load_results(output)) == len(TASKS)
