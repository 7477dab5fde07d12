import json

import numpy as np
import pytest

from stumpwise.app.tables.chunks import from_chunks, to_chunks
from stumpwise.app.tables.encoding import Encoder
from stumpwise.app.tables.options import ColumnChoices, Limits, ReadOptions
from stumpwise.app.tables.preparing import labelled, prepare
from stumpwise.app.tables.profile import profile
from stumpwise.core.errors import DataError, OptionError
from tests.app.tables.samples import (
    as_csv,
    assert_same,
    one_column,
    prepared,
    read,
    sales,
    table_of,
)
from tests.datasets import public_file

NAN = np.nan


def with_target(y, task=None, **choices):
    return prepared(table_of(x=range(len(y)), y=y), task, **choices)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["b", "a", "B"], ["B", "a", "b"]),
        (["None", "NA", "mild"], ["NA", "None", "mild"]),
        ([True, False], [False, True]),
        (["true", "false"], ["false", "true"]),
        ([7, -3], [-3, 7]),
        ([0.5, 1.5], [0.5, 1.5]),
        ([0.0, 1.0, 2.0], [0.0, 1.0, 2.0]),
        (list(range(20)), list(range(20))),
        (["10", "2", "33"], ["10", "2", "33"]),
        ([2**62, 2**62 + 1], None),
        ([0.1] * 10, None),
        ([1, 2, 2.5], None),
        (list(range(101)), None),
    ],
)
def test_the_target_decides_the_task(y, classes):
    if y[0] == 2**62:
        assert with_target(y, "classification").schema.classes == y
    else:
        assert json.dumps(with_target(y).schema.classes) == json.dumps(classes)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        ("10 2 NA", "[2, 10]"),
        ("1.0 0.0", "[0.0, 1.0]"),
        ("TRUE false NA", "[false, true]"),
        ("007 7 08", '["007", "08", "7"]'),
        ("1 2 3+", '["1", "2", "3+"]'),
    ],
)
def test_labels_in_a_csv_take_the_type_they_look(cells, classes):
    text = as_csv([{"x": i, "y": y} for i, y in enumerate(cells.split())])
    assert json.dumps(prepared(text).schema.classes) == classes


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        ([1, 2, 3], None, "task=classification or task=regression"),
        (list(range(21)), None, "task=classification or task=regression"),
        (["a", "a", "a"], None, 'only one class, "a"'),
        ([None, None], None, "no value in any row"),
        ([1.5, "x", 2], "regression", 'Row 2, column "y": "x" is not a number'),
        ([1.5, 2.5, 3.5, 4.5, "x"], None, 'Row 5, column "y": "x" is not a number'),
        ([1.5, 2.5, float("inf")], None, "Row 3.*not a finite number"),
    ],
)
def test_targets_that_are_refused(y, task, message):
    with pytest.raises(DataError, match=message):
        with_target(y, task)


def test_too_many_classes():
    table = table_of(x=range(4), y=list("abcd"))
    with pytest.raises(DataError, match="4 classes, and the limit is 3"):
        prepare(table, ColumnChoices(target="y"), limits=Limits(max_classes=3))


def test_rows_without_a_target_are_left_out_and_counted():
    result = with_target(["a", None, "b", " "])
    assert result.rows.tolist() == [0, 2]
    assert "Left out 2 rows" in result.warnings[0]


def test_rows_of_weight_zero_are_as_if_absent():
    columns = {"x": [1, 2, 3], "c": ["p", "q", "p"], "y": ["a", "b", "a"], "w": [1, 2, 3]}
    extra = {"x": "oops", "c": "new", "y": "c", "w": 0}
    plain = prepared(table_of(**columns), weight="w")
    padded = prepared(table_of(**{k: [extra[k], *v] for k, v in columns.items()}), weight="w")
    assert padded.schema == plain.schema
    assert_same(padded.data.X, plain.data.X)
    assert_same(padded.data.weight, [1, 2, 3])
    assert padded.rows.tolist() == [1, 2, 3]


@pytest.mark.parametrize("last", [-1, None, "heavy", float("inf")])
def test_a_bad_weight_names_its_row(last):
    with pytest.raises(DataError, match='Row 4, column "w"'):
        prepared(table_of(x=range(4), y=[0, 0, 1, 1], w=[1, 1, 1, last]), weight="w")


def test_column_choices():
    table = table_of(a=[1, 2], B=[3, 4], c=[5, 5], d=[1, 0], Label=[0, 1])
    result = prepared(table, target="label", ignore=["d"], categorical=["b"])
    assert result.schema.inputs == ["a", "B", "c"]
    assert result.data.categorical.tolist() == [False, True]
    assert [each.name for each in result.ignored] == ["d", "c"]
    assert prepared(table, target="Label", features=["d", "a"]).schema.inputs == ["a", "d"]
    with pytest.raises(DataError, match=r'"Lable" is not in the table. Did you mean "Label"'):
        prepared(table, target="Lable")
    with pytest.raises(OptionError, match="cannot be a feature too"):
        prepared(table, target="Label", features=["a", "Label"])
    with pytest.raises(DataError, match="not in the table"):
        prepared(table_of(x=[1, 2], ab=[0, 1], AB=[0, 1]), target="Ab")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (range(100), "numeric"),
        ([1, 1, None, None], "numeric"),
        (["01", "02", "12"], "numeric"),
        ([f"{i:05}" for i in range(100)], "numeric"),
        (["007", "7", "010"], "categorical"),
        (["0", "1", "2", "3+"] * 30, "categorical"),
        (list("abcdefghij"), "categorical"),
        (["true", "FALSE", "NA"], "boolean"),
        (["9:30", "14:05:10", "3:00 PM"], "time"),
        ([f"{2000 + i // 12}-{i % 12 + 1:02}" for i in range(40)], "date"),
        (["1.2.10", "1.3.11"], "categorical"),
        ([f"C-{i}" for i in range(100)], None),
        (["same"] * 5, None),
        ([2.5] * 5, None),
        ([None] * 5, None),
    ],
)
def test_column_types(cells, kind):
    result = one_column(cells)
    assert {column.name: column.type for column in result.schema.columns}.get("x") == kind
    assert [each.name for each in result.ignored] == ([] if kind else ["x"])


@pytest.mark.parametrize("n_rows", [6, 3000])
def test_a_stray_word_is_named_and_can_be_declared_a_gap(n_rows):
    cells = [i + 0.5 for i in range(n_rows)] + ["broken"]
    with pytest.raises(DataError, match=f'Row {n_rows + 1}, column "x": "broken".*na_values'):
        one_column(cells)
    assert_same(one_column(cells, na_values=["broken"]).data.X[:, 0], [*cells[:-1], NAN])


@pytest.mark.parametrize("repeats", [1, 400])
@pytest.mark.parametrize(
    ("cells", "delimiter", "options", "expected"),
    [
        (["1,234", "5"], ",", {}, "decimal="),
        (["1,234", "5"], ",", {"decimal": "."}, [1234, 5]),
        (["1,234", "5"], ",", {"decimal": ","}, [1.234, 5]),
        (["1,234", "0,5"], ",", {}, [1.234, 0.5]),
        (["1,234", "1,234,567"], ",", {}, [1234, 1234567]),
        (["1.234", "5"], ",", {}, [1.234, 5]),
        (["1.234", "5"], ";", {}, "decimal="),
        (["1.234", "0.5"], ";", {}, [1.234, 0.5]),
        (["1.234", "2,5"], ";", {}, [1234, 2.5]),
        (["12.5%", "−3", "1 234,5", "12,34,567", "7-"], ";", {}, [0.125, -3, 1234.5, 1234567, -7]),
        (["-200,0", "2,5", "1,5E3"], ";", {"na_values": [-200]}, [NAN, 2.5, 1500]),
        (["01/02/1970", "01/03/1970"], ",", {}, "day_first="),
        (["01/02/1970", "01/03/1970"], ",", {"day_first": True}, [31, 59]),
        (["01/02/1970", "01/03/1970"], ",", {"day_first": False}, [1, 2]),
        (["01/02/1970", "13/01/1970"], ",", {}, [31, 12]),
        (["1970-01-02T06:00:00+06:00", "1970-01-01 12:00:00.5"], ",", {}, [1, 0.5]),
    ],
)
def test_notation(cells, delimiter, options, expected, repeats):
    if isinstance(expected, str):
        with pytest.raises(DataError, match=f'Row 1, column "x".*{expected}'):
            one_column(cells * repeats, delimiter, **options)
    else:
        result = one_column(cells * repeats, delimiter, **options)
        assert_same(result.data.X[:, 0], expected * repeats)


def test_a_quoted_list_does_not_turn_fractions_into_thousands():
    few = 'picks,x,y\n"1,2",1.100,a\n"2,3",2.200,b\n'
    assert prepared(few).data.X[:, 1].tolist() == [1.1, 2.2]
    with pytest.raises(DataError, match=r'"1.100" could be 1.1 or 1100'):
        prepared(few + '"3,4",1.100,a\n"4,5",2.200,b\n')


def test_a_date_gives_features_that_point_back_to_it():
    result = one_column(["2024-02-29 18:30", "2023-12-31", None])
    features = result.schema.features[:-1]
    assert [f.name for f in features] == ["x", "x (month)", "x (day)", "x (weekday)", "x (hour)"]
    assert {feature.column for feature in features} == {0}
    shown = [feature.show(x) for feature, x in zip(features, result.data.X[0], strict=False)]
    assert shown == ["2024-02-29 18:30", "2", "29", "Thursday", "18:30"]
    assert np.isnan(result.data.X[2, :-1]).all()


def test_a_stored_table_can_still_make_codes_categories():
    codes = [f"{i:03}" for i in range(40)]
    table = read(as_csv([{"zip": code, "y": i % 2} for i, code in enumerate(codes)]))
    stored = from_chunks(to_chunks(table))
    assert prepared(stored).schema.columns[0].type == "numeric"
    assert prepared(stored, categorical=["zip"]).schema.columns[0].categories == codes


def test_rare_categories_beyond_the_cores_limit_count_as_missing():
    result = one_column([f"common {i}" for i in range(255)] * 3 + ["rare", "rarer"])
    assert sorted(set(result.data.X[:-2, 0])) == list(range(255))
    assert np.isnan(result.data.X[-2:, 0]).all()
    assert "257 categories" in result.warnings[0]


def test_typography_does_not_split_a_category_but_case_does():
    result = one_column(["O'Neil St", "O'Neil St", "O’Neil\xa0St", "Elm", "ELM"])
    assert result.schema.columns[0].categories == ["ELM", "Elm", "O'Neil St"]
    assert_same(result.data.X[:, 0], [2, 2, 2, 1, 0])
    assert 'both "ELM" and "Elm"' in result.warnings[0]


def test_leaks_are_pointed_out_and_honest_features_are_not():
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, 500))
    y = np.sort(a + b)
    assert prepared(table_of(a=a, b=b, y=a + b + noise)).warnings == []
    assert prepared(table_of(flag=a > 0, y=y)).warnings == []
    assert '"a" and "b" together' in prepared(table_of(a=a, b=b, c=noise, y=a + b)).warnings[0]
    assert '"copy" alone' in prepared(table_of(a=a, copy=np.exp(y), y=y)).warnings[0]
    code = np.where(b > 0, "p", "q")
    assert '"code" alone' in prepared(table_of(a=a, code=code, y=b > 0)).warnings[0]
    assert prepared(table_of(a=a, y=np.arange(500) == 7)).warnings == []


def test_a_sentinel_is_pointed_out_until_it_is_named():
    random = np.random.default_rng(0)
    x = np.where(np.arange(300) % 10, random.uniform(0, 40, 300), -200)
    table = table_of(x=x, zeros=np.maximum(x, 0), y=random.integers(0, 2, 300))
    [warning] = prepared(table).warnings
    assert "na_values=-200" in warning
    named = prepared(table.with_options(ReadOptions(na_values=["-200"])))
    assert named.warnings == []
    assert_same(Encoder(named.schema).rows([[-200, 1]]).X, [[NAN, 1]])


def test_labels_of_new_rows_match_in_any_format():
    schema = with_target([0, 1, 2]).schema
    result = labelled(schema, read("Y,x\n2.0,1\nNA,oops\n 0,3\n", schema))
    assert (result.data.y.tolist(), result.rows.tolist()) == ([2, 0], [0, 2])
    assert schema.class_code("1") == 1
    with pytest.raises(DataError, match='Row 2, column "y": "5" is not one of the model'):
        labelled(schema, table_of(x=[1, 2], y=[1, 5]))


def test_profile():
    records = sales()
    described = profile(read(as_csv([{"": i, **row} for i, row in enumerate(records)])))
    columns = {column.name: column for column in described.columns}
    prices = [record["price (€)"] for record in records]
    assert (described.n_rows, len(described.head)) == (60, 10)
    assert (columns["price (€)"].min, columns["price (€)"].max) == (min(prices), max(prices))
    assert columns["sold"].min == str(min(record["sold"] for record in records))
    assert columns["change"].missing == 7
    assert sum(top.count for top in columns["city"].top) == 60
    assert "index" in columns["Unnamed: 0"].ignored
    assert "day_first" in profile(read("d,y\n01/02/2024,1\n")).warnings[0]


def test_public_files_as_they_were_published():
    for entry in json.loads(public_file("raw/raw.json").read_text()):
        table = read(
            public_file(f"raw/{entry['file']}").read_bytes(), columns=entry.get("column_names")
        )
        schema = prepared(table, entry["task"], entry["target"]).schema
        numeric = {column.name for column in schema.columns if column.type == "numeric"}
        assert len(table) == entry["rows"]
        assert numeric >= set(entry["numeric_columns"]) - {entry["target"]}


def test_a_sample_is_prepared_as_the_whole_table_is():
    random = np.random.default_rng(0)
    y = random.integers(2, size=30_000)
    columns = {f"x{i}": random.normal(size=len(y)).tolist() for i in range(40)}
    table = table_of(**columns, leak=y.tolist(), w=(y + 1).tolist(), y=y.tolist())
    choices = ColumnChoices(target="y", weight="w")
    whole, sample = prepare(table, choices), prepare(table, choices, sample_only=True)

    assert len(sample.data) < len(sample.rows) == len(whole.data)
    assert whole.warnings
    assert (sample.schema, sample.warnings) == (whole.schema, whole.warnings)
    assert_same(labelled(sample.schema, table).data.X, np.array([*columns.values(), y]).T)
