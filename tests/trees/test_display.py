import re
from html import escape

import numpy as np
import pandas as pd
import pytest

import smoothbook as sb
from smoothbook.benchmark.measurements import _tree_speed


def test_a_deep_tree_draws_cut_off():
    model = sb.TopDownTreeClassifier().fit(np.arange(1500)[:, None], np.arange(1500) % 2)
    assert 3 < len(model.tree_.draw().texts) < 200


@pytest.mark.parametrize("name", ["<b>", "$a_$", 'é"b'])
def test_names_stay_text_in_drawings_and_animations(name):
    X, y = pd.DataFrame({name: [0, 1], "other": [1, 1]}), [0, 1]
    model = sb.TopDownTreeClassifier().fit(X, y)
    assert f"{name} ≤ 0.5" in [text.get_text() for text in model.tree_.draw().texts]
    assert escape(f"{name} ≤ 0.5") in model.animate(X, y).to_html()


def test_an_animation_has_a_frame_per_size_and_needs_no_network():
    X, y = pd.DataFrame({"a": list("pqrs"), "b": [0, np.nan, 2, 3]}), [0.0, 1.0, 3.0, 9.0]
    model = sb.TopDownTreeRegressor().fit(X, y)
    page = model.animate(X, y, max_leaf_nodes=3)._repr_html_()
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert len(set(sources)) == 3
    assert all(source.startswith("data:image/png") for source in sources)
    with pytest.raises(ValueError, match="max_leaf_nodes"):
        model.animate(X, y, max_leaf_nodes=1000)


@pytest.mark.parametrize("kind", [sb.TopDownTreeClassifier, sb.TopDownTreeRegressor])
def test_an_estimator_draws_its_tree(kind):
    model = kind().fit(pd.DataFrame({"dose": [1, 2, 4]}), [0, 0, 1])
    assert "dose ≤ 3" in [text.get_text() for text in model.draw().texts]


def test_long_lists_of_levels_are_shortened():
    X = pd.DataFrame({"a": [f"v{index:02}" for index in range(30)] * 30})
    text = str(sb.TopDownTreeClassifier().fit(X, X["a"] < "v12").tree_)
    assert text.startswith("a in {v00, v01, v02, v03, v04, v05, v06, v07, … 4 more}")


@pytest.mark.parametrize("kind", [sb.TopDownTreeClassifier, sb.TopDownTreeRegressor])
@pytest.mark.parametrize("size", [1, 40])
def test_following_the_node_table_gives_the_paths_and_predictions(kind, size):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.choice([*"pqrs", None], 80), "b": rng.choice([1, 2, np.nan], 80)})
    model = kind(size).fit(X, rng.integers(0, 3, 80))
    nodes, paths = model.to_frame(), model.decision_path(X).toarray()
    assert np.allclose(paths.mean(axis=0), nodes["share"])
    for (_, row), path, prediction in zip(X.iterrows(), paths, model.predict(X), strict=True):
        walk = [0]
        while (node := nodes.loc[walk[-1]]).left >= 0:
            value = row[node.column]
            if pd.isna(value):
                goes_left = node.missing_left
            elif node.levels:
                goes_left = value in node.levels
            else:
                goes_left = node.threshold == np.inf or value <= node.threshold
            walk.append(node.left if goes_left else node.right)
        assert walk == np.flatnonzero(path).tolist()
        assert node.prediction == prediction


def test_the_speed_comparisons_run():
    rows = list(_tree_speed.comparisons(m=300))
    assert len({(row.case, row.against) for row in rows}) == len(rows) >= 12
    assert all(row.ours > 0 and row.theirs > 0 for row in rows)
