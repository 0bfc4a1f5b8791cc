"""The subcommands that race learners on synthetic targets, and the records that they made."""

import io
import sys

import numpy as np
import pytest
from smoothbook.benchmark._command_line import main
from smoothbook.benchmark._entrants import ENTRANTS, deep_optimal_tree
from smoothbook.benchmark._examples import DEEP_TREE, GOAL, LEADERS, NAMES, takes_part
from smoothbook.benchmark._race import SETTINGS, TASKS

from smoothbook import DecisionTree
from smoothbook.benchmark import FamilyTask, _examples, examples_needed, load_results, sweep

LIBRARIES = {"LightGBM": "lightgbm", "optimal tree": "pystreed", "FIGS": "imodels"}


def climbs(name):
    return load_results(name).groupby(["task", "learner", "n", "c", "noise", "seed"])


@pytest.mark.parametrize("name", ["race", "examples", "effects"])
def test_a_subcommand_makes_its_record_again(name, tmp_path, monkeypatch):
    monkeypatch.setitem(_examples._MOST_EXAMPLES, "Algorithm L", 4000)
    output = tmp_path / "record.csv"
    main([name, "--learners", "Algorithm L", "--seeds", "1", "--output", str(output)])
    fresh = load_results(output)
    recorded = load_results(name).query("learner == 'Algorithm L' and seed == 0 and m <= 4000")
    assert list(fresh) == list(recorded)
    labels = ["task", *SETTINGS, "status"]
    assert fresh[labels].to_numpy().tolist() == recorded[labels].to_numpy().tolist()
    np.testing.assert_allclose(fresh["error"], recorded["error"], atol=0.002)
    assert fresh.attrs["command"].endswith("--output FILE --seeds 1 --learners 'Algorithm L'")


@pytest.mark.parametrize("name", ENTRANTS)
def test_every_entrant_learns_a_single_bit(name):
    pytest.importorskip(LIBRARIES.get(name, "numpy"))
    learner = ENTRANTS[name]()
    if "rows" in learner.get_params():
        learner.set_params(rows=0, fewest_fits=1)
    row = sweep(FamilyTask("parity", 1, n=6, m=300, c=0.3, m_test=200), learner, seeds=1).loc[0]
    assert (row["message"], row["error"]) == ("", 0)


def test_the_deep_tree_learns_what_the_racing_one_cannot():
    pytest.importorskip("pystreed")
    learners = {"racing": ENTRANTS["optimal tree"](), "deep": deep_optimal_tree()}
    racing, deep = sweep(FamilyTask("parity", 5, n=7, m=500), learners, seeds=1)["error"]
    assert deep == 0
    assert racing > 0.4


def test_a_missing_peer_is_named_before_anything_runs(tmp_path, monkeypatch, capsys):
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


def test_the_record_is_saved_even_if_it_cannot_be_printed(tmp_path, monkeypatch):
    closed = io.StringIO()
    closed.close()
    monkeypatch.setattr(sys, "stdout", closed)
    output = tmp_path / "record.csv"
    with pytest.raises(ValueError, match="closed file"):
        main(["race", "--learners", "Algorithm L", "--seeds", "1", "--output", str(output)])
    assert len(load_results(output)) == len(TASKS)


def test_the_recorded_race_has_every_learner_on_the_present_tasks():
    race = load_results("race")
    assert len(race) == len(TASKS) * len(ENTRANTS) * race["seed"].nunique()
    assert list(race["learner"].unique()) == list(ENTRANTS)
    for name, *values in race[["task", *SETTINGS]].drop_duplicates().to_numpy():
        assert values == [getattr(TASKS[name], setting) for setting in SETTINGS]


def test_each_target_has_another_peer_and_five_seeds():
    for task, rows in examples_needed(load_results("examples")).groupby("task"):
        n_seeds = rows.groupby("learner")["seed"].nunique()
        assert set(n_seeds.index) == {name for name in NAMES if takes_part(name, task)}
        assert set(n_seeds.index) > set(LEADERS)
        assert n_seeds.min() >= 5


def test_no_peer_climbs_with_a_depth_that_cannot_be_enough():
    for name in _examples._FEWEST_EXAMPLES:
        for learner, depth in (("optimal tree", 4), (DEEP_TREE, 5)):
            if takes_part(learner, name):
                target = TASKS[name].draw(0).target
                tree = target if isinstance(target, DecisionTree) else target.to_tree()
                assert depth == max(4, tree.depth), name


@pytest.mark.parametrize("name", ["examples", "effects"])
def test_no_recorded_climb_began_too_high(name):
    """A learner that succeeds at its first size may have needed fewer examples."""
    assert [label for label, rows in climbs(name) if rows["error"].iloc[0] <= GOAL] == []


@pytest.mark.parametrize("name", ["examples", "effects"])
def test_every_recorded_climb_doubles_until_the_goal_or_its_limit(name):
    for (task, learner, *_), rows in climbs(name):
        sizes, errors = rows["m"].to_numpy(), rows["error"].to_numpy()
        assert (sizes[1:] // 2 == sizes[:-1]).all(), (task, learner)
        assert not (errors[:-1] <= GOAL).any(), (task, learner)
        assert errors[-1] <= GOAL or sizes[-1] == _examples._MOST_EXAMPLES.get(learner, 16_000)
