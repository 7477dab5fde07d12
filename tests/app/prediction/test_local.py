import io
import pickle
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest

import stumpwise
from stumpwise.app.tables.schema import Column
from tests.app.exchange.bundles import NUMBERS, random_bundle

RECORDS = [
    {"a": 0.1, "b": None, "colour": "grün", "town": "t7"},
    {"a": -3.0, "b": 16777217.0, "colour": None, "town": "t254"},
]


@pytest.fixture(scope="module")
def model():
    return stumpwise.LocalModel(random_bundle())


def test_rows_mean_the_same_in_every_form(model, tmp_path):
    pl.DataFrame(RECORDS).write_csv(tmp_path / "rows.csv")
    lists = [list(record.values()) for record in RECORDS]
    frame = pd.DataFrame(RECORDS)
    forms = [
        lists,
        np.array(lists, object),
        frame[["town", "colour", "b", "a"]].assign(id=[7, 8]),
        frame.convert_dtypes(),
        frame.astype({"colour": "category"}),
        frame.to_dict("records"),
        frame.to_dict("list"),
        pl.DataFrame(RECORDS),
        pl.LazyFrame(RECORDS),
        frame.to_records(index=False),
        list(frame.to_numpy()),
        iter(RECORDS),
        io.StringIO((tmp_path / "rows.csv").read_text()),
        tmp_path / "rows.csv",
        io.BytesIO((tmp_path / "rows.csv").read_bytes()),
    ]
    expected = model.predict_proba(RECORDS)
    for form in forms:
        np.testing.assert_array_equal(model.predict_proba(form), expected)
    np.testing.assert_array_equal(model.predict_proba(RECORDS[0]), expected[:1])
    np.testing.assert_array_equal(model.predict_proba(frame.iloc[0]), expected[:1])
    assert model.predict(RECORDS).tolist() == [model.card.classes[i] for i in expected.argmax(1)]


@pytest.mark.parametrize("library", [pd, pl])
def test_short_and_long_frames_are_read_alike(library):
    columns = [
        *NUMBERS,
        Column(name="when", type="date", parts=["date", "hour"]),
        Column(name="flag", type="boolean", categories=["false", "true"]),
        Column(name="code", type="categorical", categories=["1", "9007199254740993"]),
    ]
    model = stumpwise.LocalModel(random_bundle(columns=columns))
    moment = datetime(2024, 3, 1, 1, 30, 5, 250, ZoneInfo("Asia/Tokyo"))
    cells = {
        "a": np.float32([0.1, np.nan] * 20),
        "b": [timedelta(seconds=1.5), None] * 20,
        "when": [moment, None] * 20,
        "flag": [True, None] * 20,
        "code": [9007199254740993, 1] * 20,
        "extra": [[1], [2]] * 20,
    }
    frame = library.DataFrame(cells)
    first = [np.float32(0.1), 1.5, int(moment.timestamp()) / 86400, 16 + 1805 / 3600, 1, 1]
    for rows in (frame, frame[:2]):
        np.testing.assert_allclose(model.encode(rows).X[:2], [first, [np.nan] * 5 + [0]], 1e-15)


def test_masked_cells_are_missing():
    model, X = stumpwise.LocalModel(random_bundle(columns=NUMBERS)), np.array([[5, -5], [-5, 5]])
    masked = model.predict_proba(np.ma.masked_less(X, 0))
    np.testing.assert_array_equal(masked, model.predict_proba([[5, None], [None, 5]]))
    assert not np.array_equal(masked, model.predict_proba(X))


def test_an_unseen_category_warns(model):
    with pytest.warns(UserWarning, match="Unseen categories in .colour.*pink"):
        unseen = model.predict_proba(RECORDS[1] | {"colour": "pink"})
    np.testing.assert_array_equal(unseen, model.predict_proba(RECORDS[1]))


def test_it_survives_saving_and_pickling(model, tmp_path):
    for copy in (stumpwise.load(model.save(tmp_path / "m")), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(copy.predict_proba(RECORDS), model.predict_proba(RECORDS))
    assert model.save(tmp_path / "m.onnx").read_bytes() == model.to_bytes("onnx")


def test_a_quantity_has_no_probabilities():
    model = stumpwise.LocalModel(random_bundle("median", NUMBERS))
    with pytest.raises(stumpwise.OptionError, match="no probabilities"):
        model.predict_proba([[1, 2]])
