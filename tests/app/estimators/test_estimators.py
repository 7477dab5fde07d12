from dataclasses import fields

import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from stumpwise import Client, OptionError
from stumpwise.core.options import Options
from stumpwise.sklearn import AdaBoostClassifier, AdaBoostRegressor
from tests.app.servers import fresh_name

QUICK = {"algorithm": "samme", "max_depth": 2, "n_estimators": 10}
QUICK_R2 = {"algorithm": "r2", "max_depth": 4, "n_estimators": 10}


def inherent_failures(estimator):
    if isinstance(estimator, AdaBoostRegressor):
        return {}
    if estimator.algorithm == "samme":
        return {
            "check_class_weight_classifiers": "Class weights set the first round's row weights. "
            "Boosting then raises those of the rows that it gets wrong, however light their class."
        }
    return {
        f"check_sample_weight_equivalence_on_{form}_data": "Automatic options depend on the number "
        "of rows and on which are drawn for validation, and repeating a row changes both."
        for form in ("dense", "sparse")
    }


@parametrize_with_checks(
    [
        AdaBoostClassifier(),
        AdaBoostClassifier(**QUICK),
        AdaBoostRegressor(),
        AdaBoostRegressor(**QUICK_R2, sampling="reweight"),
    ],
    expected_failed_checks=inherent_failures,
)
def test_the_conventions_of_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [AdaBoostClassifier(**QUICK), AdaBoostRegressor(**QUICK_R2)])
def test_the_conventions_for_column_names(estimator):
    check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


def test_every_learning_option_is_a_parameter():
    offered = AdaBoostClassifier().get_params() | AdaBoostRegressor().get_params()
    assert {field.name for field in fields(Options)} <= offered.keys()


@pytest.fixture(scope="module")
def frame(penguins):
    return pd.read_csv(penguins)


@pytest.fixture(scope="module")
def X(frame):
    return frame.drop(columns="species")


def test_changing_the_import_gives_the_same_rounds():
    random = np.random.default_rng(0)
    X, weight = random.integers(0, 9, (300, 4)).astype(float), random.uniform(1, 2, 300)
    y = np.array(["a", "b", "c"])[
        ((X[:, 0] + X[:, 1] + random.normal(size=300)) // 6).clip(0, 2).astype(int)
    ]
    ours, theirs = (
        kind(DecisionTreeClassifier(max_depth=1), n_estimators=25, learning_rate=0.5).fit(
            X, y, weight
        )
        for kind in (AdaBoostClassifier, ensemble.AdaBoostClassifier)
    )
    for name in ("estimator_errors_", "estimator_weights_", "feature_importances_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=1e-6)
    np.testing.assert_array_equal(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))


@pytest.mark.parametrize("algorithm", ["samme", "real", "logit"])
@pytest.mark.parametrize("target", ["island", "sex"])
def test_each_stage_is_the_model_of_that_many_rounds(frame, algorithm, target):
    frame = frame.dropna(subset=target)
    X, y = frame.drop(columns=target), frame[target]
    fitted = AdaBoostClassifier(**QUICK | {"algorithm": algorithm}).fit(X, y)
    stages = list(fitted.staged_predict_proba(X))
    assert len(stages) == fitted.n_estimators_ == len(fitted.estimator_weights_) == 10
    for rounds in (1, 4, 10):
        np.testing.assert_allclose(
            stages[rounds - 1], fitted.model_.predict_proba(X, rounds=rounds)
        )
    decisions = list(fitted.staged_decision_function(X))
    np.testing.assert_allclose(decisions[-1], fitted.decision_function(X), atol=1e-12)
    assert not np.allclose(decisions[0], decisions[-1])
    assert list(fitted.staged_score(X, y))[-1] == fitted.score(X, y)


def test_the_stages_of_a_quantity(frame):
    frame = frame.dropna(subset="body_mass_g")
    X, y = frame.drop(columns="body_mass_g"), frame["body_mass_g"]
    fitted = AdaBoostRegressor(DecisionTreeRegressor(max_depth=4), n_estimators=10).fit(X, y)
    stages = list(fitted.staged_predict(X))
    np.testing.assert_array_equal(stages[2], fitted.model_.predict(X, rounds=3))
    assert list(fitted.staged_score(X, y))[-1] == fitted.score(X, y) > 0.85


def test_a_frame_gives_the_model_of_the_service_and_can_be_published(server, frame, X, penguins):
    fitted = AdaBoostClassifier(**QUICK).fit(X, frame["species"])
    with Client(server.url) as client:
        trained = client.train(penguins, target="species", **QUICK)
        published = fitted.publish(fresh_name(), client)
        for card in (trained, published):
            assert client.predict(card, penguins).probabilities == fitted.predict_proba(X).tolist()
        curves = [[each.train_score for each in client.rounds(c)] for c in (trained, published)]
    assert (published.target, published.features) == ("species", trained.features)
    assert published.metrics.train == trained.metrics.train
    assert curves[0] == pytest.approx(curves[1])


def test_arrays_can_be_published(server, monkeypatch):
    X = np.random.default_rng(0).normal(size=(2500, 2))
    fitted = AdaBoostRegressor(**QUICK_R2).fit(X, X.sum(axis=1))
    monkeypatch.setenv("STUMPWISE_URL", server.url)
    card = fitted.publish(fresh_name())
    with Client() as client:
        assert client.predict(card, X).predictions == fitted.predict(X).tolist()
    assert (card.n_rows, card.metrics.train.n_rows) == (2500, 2000)
    assert "sample" in card.warnings[0]


def test_categories_are_known_by_type_or_by_parameter():
    codes = np.arange(200) % 10
    y = codes % 2  # one split of categories, and no split of numbers
    stump = QUICK | {"max_depth": 1, "n_estimators": 1}
    for X, named in [
        (pd.DataFrame({"code": pd.Categorical(codes)}), None),
        (pd.DataFrame({"code": codes}), ["code"]),
        (pl.DataFrame({"code": [f"c{code}" for code in codes]}), None),
        (codes[:, None], [0]),
    ]:
        assert AdaBoostClassifier(**stump, categorical=named).fit(X, y).score(X, y) == 1
    assert AdaBoostClassifier(**stump).fit(codes[:, None], y).score(codes[:, None], y) < 0.7


def test_importances_follow_the_columns_of_the_frame():
    days = pd.Series(pd.date_range("2024-01-01", periods=100))
    X = pd.DataFrame(
        {"id": [f"row{i}" for i in range(100)], "day": days, "odd": days.index % 2 == 0}
    )
    with pytest.warns(UserWarning, match="'id' is left out"):
        fitted = AdaBoostClassifier(**QUICK).fit(X, days.dt.day_of_week > 4)
    assert fitted.feature_importances_.tolist() == [0, 1, 0]
    assert fitted.predict(X).tolist() == (days.dt.day_of_week > 4).tolist()


def test_pipelines_grid_searches_and_joblib(frame, X, tmp_path):
    tree = DecisionTreeClassifier()
    steps = make_pipeline(
        OneHotEncoder(handle_unknown="ignore"), AdaBoostClassifier(tree, n_estimators=5)
    )
    grid = {"adaboostclassifier__estimator__max_depth": np.array([1, 3])}
    X, y = X[["island", "sex"]], frame["species"]
    search = GridSearchCV(steps, grid, cv=2, error_score="raise").fit(X, y)
    depth = search.best_params_["adaboostclassifier__estimator__max_depth"]
    assert search.best_estimator_[-1].params_["max_depth"] == depth

    joblib.dump(search, tmp_path / "search")
    loaded = joblib.load(tmp_path / "search", mmap_mode="r")
    np.testing.assert_array_equal(loaded.predict_proba(X), search.predict_proba(X))


def test_class_weights_and_rows_of_weight_0(X, frame):
    y = frame["species"]
    weighted = AdaBoostClassifier(**QUICK, class_weight={"Gentoo": 3}).fit(X, y)
    by_row = AdaBoostClassifier(**QUICK).fit(X, y, np.where(y == "Gentoo", 3, 1))
    np.testing.assert_allclose(weighted.estimator_errors_, by_row.estimator_errors_)
    without = AdaBoostClassifier(**QUICK).fit(X, y, y != "Chinstrap")
    assert without.classes_.tolist() == ["Adelie", "Gentoo"]
    assert set(without.predict(X[y == "Gentoo"])) == {"Gentoo"}


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"estimator": LogisticRegression()}, "not a LogisticRegression"),
        ({"estimator": DecisionTreeRegressor()}, "pass a DecisionTreeClassifier"),
        ({"estimator": DecisionTreeClassifier(ccp_alpha=0.1)}, "no ccp_alpha"),
        ({"estimator": DecisionTreeClassifier(max_depth=2), "max_depth": 3}, "Set it once"),
        ({"class_weight": {7: 2}}, "names 7"),
        ({"learning_rate": 5}, "at most 2"),
        ({"algorithm": "r2"}, "cannot do classification"),
        ({"categorical": [1]}, "positions below 1"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_what_cannot_be_honoured_is_refused(params, message):
    with pytest.raises(OptionError, match=message):
        AdaBoostClassifier(**params).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
