"""The terms, their picture and the polynomial all say what the model computes."""

import numpy as np
import pandas as pd
import pytest

import smoothbook as sb
from smoothbook.interactions.report import _polynomial
from tests.interactions.tables import classifier, fair_bits, noisy, patients, regressor
from tests.naive import interactions as naive

TABLE, SCORE = patients(1500)
FRESH = patients(400, seed=9)[0]


@pytest.fixture(scope="module", params=["classes", "real", "saturated", "weak"])
def model(request):
    if request.param == "classes":
        return classifier().fit(TABLE, noisy(SCORE) > 0)
    if request.param == "weak":
        trend = TABLE["dose"].fillna(0) * TABLE["gene"] * (1 + TABLE["smoker"])
        fitted = regressor().fit(TABLE[:150], noisy(SCORE + trend)[:150])
        assert not fitted.terms_["core"].all()
        return fitted
    return regressor(saturate=request.param == "saturated").fit(TABLE, noisy(SCORE))


def score_of(model, X):
    return (
        getattr(model, "predict_score", None)(X) if is_real(model) else model.decision_function(X)
    )


def is_real(model):
    return isinstance(model, sb.InteractionRegressor)


def test_the_rules_as_printed_add_up_to_the_score(model):
    terms = model.terms_[model.terms_["variables"].map(len) > 1]
    values = np.array([naive.rule_values(rule, FRESH) for rule in terms["rule"]])
    total = model.intercept_ + model.main_effects(FRESH).sum(axis=1) + terms["effect"] @ values
    np.testing.assert_allclose(total, score_of(model, FRESH), atol=1e-9)


def test_the_polynomial_equals_the_score(model):
    bits, polynomial = model.encoder_.transform(FRESH), model.to_polynomial()
    np.testing.assert_allclose(polynomial(bits), score_of(model, FRESH), atol=1e-9)


def test_the_columns_of_the_table_describe_each_rule():
    terms = regressor().fit(TABLE, noisy(SCORE)).terms_
    assert terms["strength"].is_monotonic_decreasing
    assert set(terms["variables"][:3]) == {("drug", "smoker"), ("clinic", "dose"), ("gene", "ward")}
    for term in terms.itertuples():
        values = naive.rule_values(term.rule, TABLE)
        if set(values) <= {-1, 0, 1}:  # A line is 0 on some rows that meet the conditions.
            assert term.share == pytest.approx(np.mean(values != 0))
        assert term.strength == pytest.approx(np.std(term.effect * values))
        assert term.variables == tuple(name for name in TABLE if name in term.rule)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_class_has_its_polynomial(n_classes):
    y = np.array(["p", "q", "r"])[np.digitize(noisy(SCORE), [0, 2][: n_classes - 1])]
    model = classifier(weak_terms=False).fit(TABLE, y)
    scores = model.decision_function(FRESH)
    lines = [-scores, scores] if n_classes == 2 else scores.T
    for label, line in zip(model.classes_, lines, strict=True):
        found = model.to_polynomial(label)(model.encoder_.transform(FRESH))
        np.testing.assert_allclose(found, line, atol=1e-9)
    with pytest.raises(ValueError, match="label"):
        model.to_polynomial("s")


def test_a_huge_polynomial_is_refused(monkeypatch):
    monkeypatch.setattr(_polynomial, "MOST_MONOMIALS", 7)
    with pytest.raises(sb.TooLargeError, match="8 monomials, and the limit is 7"):
        regressor().fit(sb.cube(9), (sb.cube(9)[:, :3] > 0).all(axis=1)).to_polynomial()


def test_levels_sets_and_curves_in_few_numbers_expand_exactly_and_a_real_line_says_why_not():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {"site": rng.choice(list("ABCDEFGH"), 900), "n": rng.choice([0, 1, 2, 5, np.nan], 900)}
    )
    count = X["n"].fillna(3)
    y = 2 * X["site"].isin(list("ABG")) * count + np.sin(count) + X["site"].map(ord) / 3
    model = regressor().fit(X, noisy(5 * y))
    assert "site in {A, B, G}" in " ".join(model.terms_["rule"])
    np.testing.assert_allclose(
        model.to_polynomial()(model.encoder_.transform(X)), model.predict_score(X)
    )
    X["age"] = rng.normal(size=900)
    with pytest.raises(ValueError, match="a line or a curve in column 'age'"):
        regressor().fit(X, noisy(5 * X["age"])).to_polynomial()


def test_the_picture_has_a_bar_for_each_effect(model):
    ax = model.draw(max_terms=3)
    np.testing.assert_allclose([bar.get_width() for bar in ax.patches], model.terms_["effect"][:3])
    shown = [label.get_text().replace("\n", " ") for label in ax.get_yticklabels()]
    assert shown == model.terms_["rule"][:3].tolist()


def test_a_long_rule_is_broken_between_its_statements():
    X = pd.DataFrame(sb.cube(8), columns=[f"mutation {i}" for i in range(8)])
    ax = regressor().fit(X, (X.iloc[:, :5] > 0).all(axis=1)).draw()
    lines = ax.get_yticklabels()[0].get_text().splitlines()
    assert len(lines) > 1
    assert all(line.endswith("= 1") for line in lines)


def test_a_long_rule_is_shown_in_full():
    X = pd.DataFrame(sb.cube(9), columns=[f"mutation {i}" for i in range(9)])
    y = (X.iloc[:, :4] > 0).all(axis=1)
    model = regressor().fit(X, y)
    for table in (
        model.terms_,
        model.terms_.query("core")[["rule"]].round(2),
        model.intervals(X, y),
    ):
        assert model.terms_["rule"][0] in repr(table)
        assert model.terms_["rule"][0] in table._repr_html_()
    assert model.terms_["rule"][0] in repr(model.terms_["rule"])


def test_the_pictures_of_the_link_and_the_main_effects_show_what_the_model_computes():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"$a_$": rng.uniform(-2, 2, 900), "site": rng.choice(["$b_$", "c", "d"], 900)})
    X["day"] = pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(300, size=900), "D")
    score = X["$a_$"] ** 2 + (X["site"] == "c") + X["day"].dt.day_of_year / 200
    model = regressor().fit(X, np.maximum(score + noisy(np.zeros(900)) / 20, 2))
    scores, predictions = model.draw_link().lines[0].get_data()
    drawn = np.interp(model.predict_score(X), scores, predictions)
    np.testing.assert_allclose(drawn, model.predict(X), atol=0.02)
    figure = model.draw_main_effects()
    figure.canvas.draw()
    panels = {ax.get_xlabel(): ax for ax in figure.axes}
    assert set(panels) == set(X)
    gap = np.interp(X["$a_$"], *panels["$a_$"].lines[0].get_data()) - model.main_effects(X)["$a_$"]
    assert np.ptp(gap) < 0.01
    assert panels["site"].collections[0].get_offsets()[:, 1].argmax() == 1


def test_names_are_shown_as_typed():
    names = ["<b>", "$a_$", "é", 'a"b']
    X = pd.DataFrame(fair_bits(200, 4), columns=names)
    model = classifier().fit(X, np.where(X.prod(axis=1) > 0, "$x_$", "$"))
    assert model.terms_["variables"][0] == tuple(names)
    assert "&lt;b&gt;" in model.terms_._repr_html_()
    ax = model.draw()
    ax.figure.canvas.draw()
    assert all(name in ax.get_yticklabels()[0].get_text() for name in names)


def test_an_empty_model_can_be_drawn_expanded_and_checked():
    X, y = sb.cube(6).repeat(2, axis=0), np.tile([0, 1], 64)
    model = classifier().fit(X, y)
    assert model.terms_.empty
    assert "No term" in model.draw().texts[0].get_text()
    np.testing.assert_allclose(model.to_polynomial()(X), 0, atol=1e-9)
    assert model.intervals(X, y).empty
    assert "No column" in model.draw_main_effects().texts[0].get_text()
    assert model.draw_link().lines
    assert list(model.stability(X, y, 1)) == ["variables", "frequency", "exact", "in_model"]
