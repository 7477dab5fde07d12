import datetime
import gzip
import io
import json
import re
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stumpwise.app.errors import TooLargeError
from stumpwise.app.tables.chunks import from_chunks, to_chunks
from stumpwise.app.tables.encoding import Encoder
from stumpwise.app.tables.options import Limits, ReadOptions
from stumpwise.app.tables.preparing import labelled
from stumpwise.app.tables.profile import profile
from stumpwise.app.tables.reading import delimited, json_text
from stumpwise.app.tables.reading.files import read_table
from stumpwise.app.tables.reading.rows import table_from_arrays, table_from_rows
from stumpwise.app.tables.schema import Schema
from stumpwise.core.errors import DataError, StumpwiseError
from tests.app.tables.samples import (
    SAVINGS,
    as_csv,
    as_parquet,
    as_xlsx,
    assert_same,
    grid,
    odd_files,
    prepared,
    read,
    sales,
    saved,
)


@pytest.mark.parametrize("n_rows", [60, 900], ids=["read by Python", "read by polars"])
@pytest.mark.parametrize("way", SAVINGS)
def test_every_way_of_saving_gives_the_same_data(way, n_rows):
    records = sales(n_rows)
    expected = prepared(table_from_rows(records))
    actual = prepared(from_chunks(to_chunks(read(saved(way, records)))))
    assert actual.schema.features == expected.schema.features
    assert actual.schema.classes == ["no", "sí"]
    assert_same(actual.data.X, expected.data.X)
    assert actual.data.y.tolist() == expected.data.y.tolist()
    own_rows = read(saved(way, records), actual.schema)
    assert_same(Encoder(actual.schema).table(own_rows).X, expected.data.X)


@pytest.mark.parametrize(
    ("text", "options", "names", "first_row"),
    [
        ("1,2,a\n3,4,b\n", {}, ("x0", "x1", "x2"), [1, 2, "a"]),
        ("1,2\n3,4\n", {"columns": ["a", "b"]}, ("a", "b"), [1, 2]),
        ("a,b\n3,4\n", {"columns": ["a", "b"]}, ("a", "b"), [3, 4]),
        ("p,q\n3,4\n", {"columns": ["a", "b"]}, ("a", "b"), [3, 4]),
        ("oops,2,7\n3,4,8\n", {"columns": ["a", "b", "c"]}, ("a", "b", "c"), ["oops", 2, 7]),
        ("?,2\n3,4\n", {}, ("x0", "x1"), ["?", 2]),
        ("1,2\n3,4\n", {"header": True}, ("1", "2"), [3, 4]),
        ("a,b\nc,d\n", {"header": False}, ("x0", "x1"), ["a", "b"]),
        ("sky,play\nsun,no\nsun,yes\n", {}, ("sky", "play"), ["sun", "no"]),
        ("sun,no\nsun,yes\nrain,no\n", {}, ("x0", "x1"), ["sun", "no"]),
        ("land,2020,2021\nPeru,5,6\n", {}, ("land", "2020", "2021"), ["Peru", 5, 6]),
        ("age,2020,y\n" + "old,5,a\n" * 2, {}, ("age", "2020", "y"), ["old", 5, "a"]),
        ("# made, by, us\n# today\na,b,c\n1,2,3\n", {}, ("a", "b", "c"), [1, 2, 3]),
        ("On,2024-01-01,\nBy,Ann,\n,,\na,b,c\n1,2,3\n", {}, ("a", "b", "c"), [1, 2, 3]),
        ("Sales, by town\n\na,b\n1,2\n", {}, ("a", "b"), [1, 2]),
        ("a,b\n\n1,2\n\n3,4\n", {}, ("a", "b"), [1, 2]),
        ("0,1,2\n0.5,1,2\n", {}, ("0", "1", "2"), [0.5, 1, 2]),
        ("a,a,a.1,a\n1,2,3,4\n", {}, ("a", "a.2", "a.1", "a.3"), [1, 2, 3, 4]),
        ("*,^a.*$\n1,2\n", {}, ("*", "^a.*$"), [1, 2]),
        (",a\n0,5\n1,6\n", {}, ("Unnamed: 0", "a"), [0, 5]),
        ("a,b\n1,2,\n3,4,\n", {}, ("a", "b"), [1, 2]),
        ("a,b,c\n1,,\n2,,\n", {}, ("a", "b", "c"), [1, None, None]),
        ("a  b\n 1  2\n 3  4\n", {}, ("a", "b"), [1, 2]),
        ("a:b\n1:2\n", {"delimiter": ":"}, ("a", "b"), [1, 2]),
        ("a,b\nx;y;z,1\nu;v;w,2\n", {}, ("a", "b"), ["x;y;z", 1]),
        ("1,5;2,5\n3,5;4,5\n", {}, ("x0", "x1"), ["1,5", "2,5"]),
        ('a,b\n5" disk,1\n3" disk,2\n', {}, ("a", "b"), ['5" disk', 1]),
        ('a,b\n"two\nlines",1\n', {}, ("a", "b"), ["two\nlines", 1]),
        ("[a],[b]\n1,2\n", {}, ("[a]", "[b]"), [1, 2]),
        ('{"a": 1, "b": "x"}', {}, ("a", "b"), [1, "x"]),
        ("[1, 2]\n[3, 4]\n", {}, ("x0", "x1"), [1, 2]),
    ],
)
def test_names_and_first_row(text, options, names, first_row):
    table = read(text, **options)
    assert (table.names, table.head(1)) == (names, [first_row])


@pytest.mark.parametrize("n_before", [0, 1, 5, 9000])
@pytest.mark.parametrize("line", ["1,2", "1,2,3,4", '"1,2",3', "7"])
def test_a_ragged_row_names_its_line(line, n_before):
    text = "a,b,c\n" + '1,"x,y",\n' * n_before + line + "\n" + "1,2,3\n" * 3
    with pytest.raises(DataError, match=f"Line {n_before + 2} has . cells?, but the table has 3"):
        read(text)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"\n\n", "no rows"),
        (b"a,b\n", "header but no rows"),
        (b'a,b\n1,2\n"3,4\n5,6\n', "Line 3 opens a quotation"),
        (b"a,b\n1,2,3\n4,5,6\n7,8,9\n", "Line 2 has 3 cells"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], "gzip file is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x81\x8d", "not a table"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "Save it as xlsx"),
        (as_xlsx({"s": [["a"], [1]]})[:-30], "workbook is damaged"),
        (as_parquet(pl.DataFrame({"a": [1]}))[:-9], "Parquet file is damaged"),
        (b'{"a": 1}\n{"a": }\n', "line 2"),
        (b'[{"a": 1}, [1]]', "Row 2 is not an object"),
        (b"[[1, 2], [3]]", "Row 2 has 1 value"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals_name_the_cause(content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_a_late_accent_decides_the_encoding():
    text = "a,b\n" + "plain,1\n" * 80_000 + "café,2\n"
    assert read(text.encode("cp1252")).rows([80_000]) == [["café", 2]]


@pytest.mark.parametrize(
    "text", ["−3", "é", "×", "°C", "№ 5 ℃", "日本", "✅", "a€" * 100_000], ids=len
)
@pytest.mark.parametrize("shift", range(4))
def test_valid_utf8_is_never_taken_for_another_encoding(text, shift):
    assert read(f"a{'a' * shift},b\n{text},1\n").head(1) == [[text, 1]]


def test_blocks_of_different_types_join_without_loss(monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 20_000)
    rows = [[i, i % 7, f"{i}.25", '"a\nb"'] for i in range(9000)]
    rows += [["0.5", "007", "NA", '5" disk']]
    table = read("a,b,c,d\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    assert len(table) == 9001
    assert table.rows([8, 9000]) == [[8.0, "1", "8.25", "a\nb"], [0.5, "007", "NA", '5" disk']]


@pytest.mark.parametrize("seed", range(12))
def test_an_irregular_line_in_any_block_loses_no_row(monkeypatch, seed):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 20_000)
    random = np.random.default_rng(seed)
    texts, lines = ["plain"] * 7000, [f"{i},plain" for i in range(7000)]
    for i in random.choice(len(lines), seed % 4, replace=False):
        spellings = {'5" disk': '5" disk', "a\n" * 99 + "b": '"' + "a\n" * 99 + 'b"', "x": "x\n"}
        texts[i] = str(random.choice(list(spellings)))
        lines[i] = f"{i},{spellings[texts[i]]}"
    table = read("id,text\n" + "\n".join(lines))
    assert (table["id"].to_list(), table["text"].to_list()) == (list(range(7000)), texts)


def test_json_lines_may_gain_keys_and_change_types(monkeypatch):
    monkeypatch.setattr(json_text, "_BATCH_BYTES", 40)
    records = [{"a": 1.234}] * 9 + [{"a": "2,5", "b": True, "y": 1}]
    table = read("\n".join(json.dumps({"y": 0} | record) for record in records))
    assert table["b"].to_list() == [None] * 9 + [True]
    assert_same(prepared(table).data.X[:, 0], [1.234] * 9 + [2.5])


def test_a_sheet_is_chosen_by_name_or_position():
    book = as_xlsx({"Notes": [["Read me"]], "Old": [["a", "b"], [1, 2]], "New": [["c"], [3]]})
    assert read(book).names == ("a", "b")
    assert read(book, sheet="new").names == read(book, sheet="3").names == ("c",)
    with pytest.raises(DataError, match=r'no sheet "Nwe". The sheets are "Notes", "Old", "New"'):
        read(book, sheet="Nwe")


def test_a_parquet_page_of_a_negative_size_is_refused():
    content = saved("parquet", sales(8))
    eight_values, minus_47 = b",\x15\x10", b",\x15\x5d"  # in a page header's Thrift
    places = [match.start() for match in re.finditer(re.escape(eight_values), content)]
    assert len(places) >= 8
    for at in places:
        with pytest.raises(DataError, match="damaged"):
            read(content[:at] + minus_47 + content[at + 3 :])


def test_parquet_as_pandas_saves_it():
    frame = pd.DataFrame(
        {
            "a.b": pd.array([1, None], dtype="Int64"),
            "kind": pd.Categorical(["x", None]),
            "day": [datetime.date(2024, 5, 1), None],
            "nothing": [None, None],
            "half": np.array([0.5, 2], dtype=np.float16),
            "point": [{"x": 1}, {"x": 2}],
        }
    )
    table = read(frame.to_parquet(row_group_size=1))
    assert table.names == ("a.b", "kind", "day", "nothing", "half")
    assert table.head(2) == [[1, "x", "2024-05-01", None, 0.5], [None, None, None, None, 2.0]]


def test_parquet_types():
    noon = datetime.datetime(2024, 5, 1, 12)
    frame = pl.DataFrame(
        {
            "at": pl.Series([noon]).dt.replace_time_zone("Europe/Paris"),
            "cost": [Decimal("1.10")],
            "kind": pl.Series(["a"], dtype=pl.Categorical),
            "big": pl.Series([2**64 - 1], dtype=pl.UInt64),
            "took": [datetime.timedelta(minutes=2)],
            "list": [[1, 2]],
        }
    )
    table = read(as_parquet(frame))
    assert table.head(1) == [["2024-05-01 10:00:00Z", 1.1, "a", str(2**64 - 1), 120.0]]
    assert '"list"' in table.warnings[0]


def test_a_nested_cell_matters_only_if_its_column_is_used():
    table = table_from_rows([{"a": 1, "tags": None, "y": 0}, {"a": 2, "tags": ["x"], "y": 1}])
    with pytest.raises(DataError, match='Row 2, column "tags": it holds a list'):
        prepared(from_chunks(to_chunks(table)))
    assert prepared(table, ignore=["tags"]).schema.inputs == ["a"]


def test_arrays():
    table = table_from_arrays([[1, "a"], [2, "b"]], [0, 1], [1, 2.5])
    assert table.names == ("x0", "x1", "y", "sample_weight")
    with pytest.raises(DataError, match="X has 2 rows, but y has 1 value"):
        table_from_arrays([[1], [2]], [0])


@pytest.mark.parametrize("way", ["csv", "gzip", "json", "json lines", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("limit", "size"), [("max_rows", 60), ("max_columns", 8), ("max_cells", 480)]
)
def test_limits_of_shape(way, limit, size):
    content = saved(way, sales())
    assert len(read_table(content, limits=Limits(**{limit: size}))) == 60
    with pytest.raises(TooLargeError, match=f"STUMPWISE_{limit.upper()}"):
        read_table(content, limits=Limits(**{limit: size - 1}))


def test_a_gzip_bomb_is_refused_in_flat_memory():
    bomb = gzip.compress(b"1,2\n" * 250_000) * 500
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match="MAX_BYTES"):
            read_table(bomb, limits=Limits(max_bytes=60_000_000))
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "content",
    [
        as_xlsx({"s": [["a" * 5_000_000]]}),
        as_xlsx({"s": '<row><c r="A1"><v>1</v></c><c r="XFD1048576"><v>1</v></c></row>'}),
        as_parquet(pl.DataFrame({"a": ["a" * 1000] * 5000})),
        json.dumps([{f"k{i}": 1} for i in range(3000)]).encode(),
        b"[" * 100_000,
        gzip.compress(b"a,b\n1,2\n" + b" \n" * 2_100_000),
    ],
    ids=["xlsx text", "far cell", "parquet text", "sparse records", "deep JSON", "blank lines"],
)
def test_small_files_that_unpack_to_too_much(content):
    assert len(content) < 1_000_000
    with pytest.raises(TooLargeError):
        read_table(content, limits=Limits(max_bytes=4_500_000))


def test_brackets_in_json_text_are_not_depth():
    assert read(json.dumps([{"a": '\\"' + "[" * 99}])).head(1) == [['\\"' + "[" * 99]]


def test_chunks_are_bounded_and_keep_everything():
    table = read(as_csv(sales(3000)), na_values=[-200], day_first=True)
    chunks = list(to_chunks(table, chunk_bytes=30_000))
    assert len(chunks) > 5
    assert max(map(len, chunks)) < 40_000
    back = from_chunks(chunks)
    assert (back.names, back.notation) == (table.names, table.notation)
    assert back.head(3000) == table.head(3000)


def test_a_chunk_is_a_line_of_json_and_an_arrow_file():
    line, _, rows = next(to_chunks(read("a,b\n1,x\n"))).partition(b"\n")
    assert json.loads(line)["names"] == ["a", "b"]
    assert pl.read_ipc(io.BytesIO(rows)).rows() == [(1, "x")]
    with pytest.raises(DataError, match="newer Stumpwise"):
        from_chunks([b'{"format": 2}\n' + rows])


def _use(content):
    """Do all that the service does with a file. Only Stumpwise's own errors may stop it."""
    results, message = [], ""
    try:
        table = from_chunks(to_chunks(read_table(content, ReadOptions())))
        json.dumps(profile(table).model_dump(), allow_nan=False)
        for task in ("classification", None, "regression"):
            results.append(prepared(table, task, target=table.names[-1]))
    except StumpwiseError as error:
        message = str(error)
    assert len(message.encode()) < 4000
    # A worker has only the schema and the stored table, and must arrive at the same rows.
    for result in results:
        again = labelled(Schema.model_validate_json(result.schema.model_dump_json()), table)
        assert_same(again.data.X, result.data.X)
        assert again.data.y.tolist() == result.data.y.tolist()


_PIECES = [
    *',,,;\t"\n\n\n\r []{}:.-%\0é',
    *["0", "1", "2", "007", "1e999", "1,234", "NA", "true", "a", "1/2/2024", "9:30"],
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.binary() | st.lists(st.sampled_from(_PIECES), max_size=60).map("".join).map(str.encode))
def test_any_bytes_are_read_or_refused(content):
    _use(content)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(odd_files())
def test_any_table_is_prepared_or_refused(content):
    _use(content)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(["xlsx", "parquet", "gzip", "utf-16", "json"]), st.data())
def test_damaged_files_are_read_or_refused(way, data):
    content = bytearray(saved(way, sales(8)))
    for _ in range(data.draw(st.integers(1, 3))):
        content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    _use(bytes(content))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.lists(st.text('ab,;"\n1', min_size=1), min_size=3, max_size=3), min_size=1),
    st.sampled_from([1, 3000]),
)
def test_written_text_comes_back_as_it_was(rows, repeats):
    records = [dict(zip("pqr", (f"<{cell}>" for cell in row), strict=True)) for row in rows[:4]]
    records *= repeats
    assert read(as_csv(records)).head(len(records)) == grid(records)[1:]
