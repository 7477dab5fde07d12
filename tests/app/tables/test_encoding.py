import io
import json

import numpy as np
import polars as pl
import pydantic
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stumpwise.app.tables.encoding import Encoder
from stumpwise.app.tables.reading.rows import table_from_rows
from stumpwise.app.tables.schema import Column, Schema
from stumpwise.app.tables.scored import write_scored
from stumpwise.core.errors import DataError
from tests.app.tables.samples import as_csv, assert_same, one_column, prepared, read, table_of

NAN = np.nan
AB = prepared(table_of(a=[1, 2], b=[3, 4], y=[0, 1])).schema
COLUMNS = [
    Column(name="number", type="numeric"),
    Column(name="code", type="categorical", categories=["007", "1", "2.5", "A", "a", "Elm", "NA"]),
    Column(name="flag", type="boolean", categories=["false", "true"]),
    Column(name="when", type="date", parts=["date", "month", "day", "weekday", "hour"]),
    Column(name="clock", type="time", parts=["hour"]),
]


def schema_of(*columns, **fields):
    names = [column.name for column in columns]
    return Schema(task="regression", target="y", inputs=names, columns=list(columns), **fields)


def test_one_answer_in_every_form():
    encoder = Encoder(AB)
    for encoded in (
        encoder.rows([{"a": 1, "b": 9}]),
        encoder.rows([{"b": 9, "a": 1, "note": {"any": "thing"}}]),
        encoder.rows([{"B": "9", "a": 1.0}]),
        encoder.rows([[1, 9]]),
        encoder.rows([[9, "x", 1]], ["b", "note", "a"]),
        encoder.array(np.array([[1, 9]])),
        *(encoder.table(read(text, AB)) for text in ("b,a\n9,1", "a;b\n1;9\n", "1,9", "1,9,0")),
    ):
        assert_same(encoded.X, [[1, 9]])


@pytest.mark.parametrize("n_before", [0, 20])
@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([3], " has 1 value, but the model takes 2"),
        ([1, 2, 3], " has 3 values, but the model takes 2"),
        ([1, "x"], ', column "b": "x" is not a number'),
        ([1, True], ', column "b": "true" is not a number'),
        ([1, [2]], ', column "b": it holds a list'),
        ([float("inf"), 1], ', column "a": "inf" is not a finite number'),
        ([10**400, 1], ', column "a": "1000.*is not a finite number'),
    ],
)
def test_a_bad_row_is_named(row, message, n_before):
    with pytest.raises(DataError, match=f"Row {n_before + 1}{message}"):
        Encoder(AB).rows([[1, 2]] * n_before + [row])


def test_absent_and_misspelt_names():
    schema = prepared(table_of(length=[1, 2], age=[3, 4], ages=[0, 0], y=[0, 1])).schema
    encoder, whole = Encoder(schema), {"length": 1, "age": 2}
    for encode in (encoder.rows, lambda records: encoder.table(table_from_rows(records))):
        assert_same(encode([whole, {"length": 5, "ages": 0, "id": 7}]).X, [[1, 2], [5, NAN]])
        with pytest.raises(DataError, match='No row has the feature "age"'):
            encode([{"length": 1}, {"length": 2}])
        with pytest.raises(DataError, match=r'Row 2, column "length".*"lenght"'):
            encode([whole, {"lenght": 1, "age": 2}])
        with pytest.raises(DataError, match=r'Row 2, column "age".*"aeg"'):
            encode([whole, {"length": 1, "aeg": 2}])


def test_lists_hold_every_column_that_was_offered():
    encoder = Encoder(prepared(table_of(same=[5, 5], a=[1, 2], y=[0, 1])).schema)
    assert_same(encoder.rows([["anything", 2]]).X, [[2]])
    assert_same(encoder.array(np.array([[np.inf, 2]])).X, [[2]])
    assert_same(encoder.rows([{"a": 2}]).X, [[2]])


@pytest.mark.parametrize(
    ("cell", "category"),
    [
        *[(cell, "1") for cell in (1, 1.0, "1", "1.0", " 1.00 ")],
        *[(cell, "2.5") for cell in (2.5, "2.50", "2,5")],
        *[("007", "007"), (" ELM ", "Elm"), ("a", "a"), ("A ", "A"), ("NA", "NA")],
        *[(7, None), ("oak", None)],
    ],
)
def test_categories(cell, category):
    X, warnings = Encoder(schema_of(COLUMNS[1])).rows([[cell]])
    assert_same(X, [[COLUMNS[1].categories.index(category) if category else NAN]])
    assert [f'"{cell}"' in warning for warning in warnings] == ([] if category else [True])


def test_folding_must_leave_exactly_one_category():
    column = Column(name="x", type="categorical", categories=["Elm", "elm"])
    X, warnings = Encoder(schema_of(column)).rows([["ELM"]])
    assert np.isnan(X[0, 0])
    assert '"ELM"' in warnings[0]


@pytest.mark.parametrize(
    ("trained_on", "delimiter", "cell", "value"),
    [
        (["1,5", "2,5"], ";", "1,234", 1.234),
        (["1.000,5", "2,5"], ";", "1.234", 1234),
        (["1,000.5", "2.5"], ",", "1,234", 1234),
        (["13/01/1970", "14/01/1970"], ",", "01/02/1970", 31),
        (["01/13/1970", "01/14/1970"], ",", "01/02/1970", 1),
    ],
)
def test_training_settles_what_a_small_file_cannot(trained_on, delimiter, cell, value):
    schema = one_column(trained_on, delimiter).schema
    small = read(as_csv([{"x": cell, "other": 0}], delimiter=delimiter), schema)
    assert Encoder(schema).table(small).X[0, 0] == value


def test_empty_cells_in_a_narrow_file_keep_their_rows():
    assert_same(Encoder(AB).table(read("a,b\n1,2\n,\n3,4\n\n", AB)).X, [[1, 2], [NAN, NAN], [3, 4]])
    schema = schema_of(COLUMNS[0])
    assert_same(Encoder(schema).table(read("number\n1\n\n3\n\n", schema)).X, [[1], [NAN], [3]])


_NUMBERS = (
    st.floats(allow_infinity=False)
    | st.integers(-(2**70), 2**70)
    | st.text("0123456789.,-+e% ", max_size=9)
    | st.sampled_from([-200, "-200.0", "1_0", "inf", "NaN", "1.234", "1,234", "\u0661", "$5", True])
)
_WORDS = st.sampled_from(["007", 7, 1, 1.0, "1.0", 2.5, "a", " elm", "NA", True, "TRUE", 0, "-200"])
_MOMENTS = st.datetimes().flatmap(
    lambda at: st.sampled_from(
        [at.isoformat(), f"{at}+02:00", f"{at}Z", str(at.date()), f"{at:%d/%m/%Y %H:%M}"]
    )
)
_CELLS = [_NUMBERS, _WORDS | _NUMBERS, _WORDS, _MOMENTS | _WORDS, st.times().map(str) | _WORDS]


def outcome(encode):
    try:
        X, warnings = encode()
    except DataError:
        return "refused"
    return [None if np.isnan(value) else value for value in X[0].tolist()], len(warnings)


@pytest.mark.parametrize("position", range(len(COLUMNS)), ids=[c.type for c in COLUMNS])
@settings(max_examples=80, derandomize=True, deadline=None)
@given(data=st.data(), na_values=st.sampled_from([[], ["-200"]]))
def test_a_value_means_the_same_on_every_path(position, data, na_values):
    cell = data.draw(st.one_of(st.sampled_from([None, "", "?"]), *[_CELLS[position]] * 4))
    schema = schema_of(COLUMNS[position], Column(name="n", type="numeric"), na_values=na_values)
    encoder, record = Encoder(schema), {COLUMNS[position].name: cell, "n": 1}
    paths = [lambda: encoder.array(np.array([[cell, 1]], dtype=object))]
    if type(cell) is float:
        paths.append(lambda: encoder.array(np.array([[cell, 1]])))
    # Each size has its own route through the code.
    for rows in ([record], [record] * 20, [record] * 2500):
        text = as_csv(rows, lambda v: "" if v != v else str(v))
        paths += [
            lambda rows=rows: encoder.rows(rows[:20]),
            lambda rows=rows: encoder.table(table_from_rows(rows)),
            lambda text=text: encoder.table(read(text, schema)),
        ]
    outcomes = [outcome(path) for path in paths]
    assert outcomes == [outcomes[0]] * len(paths)


@pytest.mark.parametrize(
    "change",
    [
        {"classes": [0]},
        {"classes": [0, "a"]},
        {"classes": [1.0, float("nan")]},
        {"classes": None},
        {"inputs": ["a"]},
        {"target": "a"},
        {"columns": []},
        {"columns": [{"name": "a", "type": "categorical"}]},
        {"columns": [{"name": "a", "type": "categorical", "categories": ["x", "x"]}]},
        {"columns": [{"name": "a", "type": "date", "parts": ["eon"]}]},
        {"columns": [{"name": "a", "type": "numeric", "categories": ["x"]}]},
    ],
)
def test_an_unsound_schema_is_refused(change):
    assert Schema.model_validate_json(AB.model_dump_json()) == AB
    with pytest.raises(pydantic.ValidationError):
        Schema.model_validate_json(json.dumps(AB.model_dump() | change))


def scored(format, labels, ids):
    table = table_of(x=range(len(ids)), prediction=ids, y=labels)
    result = prepared(table, features=["x"])
    probabilities = np.eye(2)[result.data.y]
    arguments = (format, result.schema, result.data.y, probabilities)
    return write_scored(*arguments, table=table, id_columns=["Prediction"])


def test_scored_files_keep_order_types_and_ids():
    expected = [
        {"prediction.1": "007", "prediction": 5, "probability_3": 0.0, "probability_5": 1.0},
        {"prediction.1": "=1", "prediction": 3, "probability_3": 1.0, "probability_5": 0.0},
    ]
    lines = scored("jsonl", [5, 3], ["007", "=1"]).splitlines()
    assert list(map(json.loads, lines)) == expected
    parquet = io.BytesIO(scored("parquet", [5, 3], ["007", "=1"]))
    assert pl.read_parquet(parquet).to_dicts() == expected


@pytest.mark.parametrize(
    ("text", "written"),
    [
        *[(text, f"'{text}") for text in ("=1+1", "+A1", "-1+A1", "@SUM(A1)", " =1", "\tx")],
        ("a;=1+1", "a;'=1+1"),
        *[(text, text) for text in ("-1.5", "a=b", "<=50K", "007")],
    ],
)
def test_text_in_a_csv_cannot_run_as_a_formula(text, written):
    rows = pl.read_csv(scored("csv", ["=a", "b"], [text, "x"]), infer_schema=False).rows()
    assert rows[0][:2] == (written, "'=a")
