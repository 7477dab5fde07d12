"""Files that could be read wrongly without anyone noticing."""

import io
import zipfile

import pandas as pd
import pytest

from stumpwise.app.tables.encoding import Encoder
from stumpwise.app.tables.options import ReadOptions
from stumpwise.app.tables.preparing import labelled
from stumpwise.app.tables.reading.files import read_table
from stumpwise.core.errors import DataError
from tests.app.servers import train
from tests.app.tables.samples import as_xlsx, prepared, read


def lines(header, row, n_rows=60):
    return "".join(f"{line}\n" for line in [header, *map(row, range(n_rows))])


def scored(schema, text):
    return Encoder(schema).table(read_table(text.encode(), schema=schema)).X[:, 0].tolist()


def test_one_date_the_other_way_round_does_not_change_its_neighbours():
    schema = prepared(read(lines("d,y", lambda i: f"{i % 28 + 1}/03/2024,{i % 2}"))).schema
    with pytest.raises(DataError, match="day_first"):
        scored(schema, "d\n01/12/2024\n03/25/2024\n")
    assert scored(schema, "d\n03/25/2024\n") == scored(schema, "d\n25/03/2024\n")


def test_an_unused_column_does_not_decide_the_decimal_mark():
    schema = prepared(read(lines("v;y", lambda i: f"{i},5;{i % 2}"))).schema
    assert scored(schema, "v;app\n1.500;2.4\n") == [1500]
    assert scored(schema, "v;app\n2,500;2.4\n") == [2.5]


def test_a_json_row_does_not_decide_the_decimal_mark_of_another():
    encoder = Encoder(prepared(read(lines("v,y", lambda i: f"{i}.5,{i % 2}"))).schema)
    assert encoder.rows([["1,500"]]).X.tolist() == [[1500]]
    with pytest.raises(DataError, match="decimal="):
        encoder.rows([["1,500"], ["3,5"]])


@pytest.mark.parametrize(
    "text",
    [
        lines("price,tags,y", lambda i: f'"1,{100 + i}","{i % 9},{i % 7}",{i % 2}'),
        lines("price;version;y", lambda i: f"1.{100 + i};2.{i % 3};{i % 2}"),
    ],
)
def test_lists_and_versions_do_not_settle_a_factor_of_1000(text):
    with pytest.raises(DataError, match="decimal="):
        prepared(read(text))


@pytest.mark.parametrize(
    "labels", [["1.1", "1.10", "1.2"], ["1", "1-", "2", "2-"], ["10%", "20%", "30%"]]
)
def test_classes_keep_their_spelling(labels):
    text = lines("x,y", lambda i: f"{i}.5,{labels[i % len(labels)]}")
    result = prepared(read(text), "classification")
    assert result.schema.classes == labels
    one_row = read_table(f"x,y\n0.5,{labels[1]}\n".encode(), schema=result.schema)
    assert labelled(result.schema, one_row).data.y.tolist() == [1]


def test_codes_that_look_like_exponents_stay_codes():
    table = read(lines("x,code,y", lambda i: f"{i}.5,{['1E1', '3E2'][i % 2]},{i % 2}"))
    assert table["code"].head(2).to_list() == ["1E1", "3E2"]


def test_ids_come_back_as_they_were_written(api):
    name = train(api, X=[[0.5], [1.5]], y=[0, 1])["name"]
    text = "id,x0\n1.10,0.5\n2.50,1.5\n"
    answer = api.post("/predict", params={"model": name, "id_columns": "id"}, content=text)
    assert answer.json()["ids"] == {"id": ["1.10", "2.50"]}


@pytest.mark.parametrize("n_rows", [100, 3000], ids=["read by Python", "read by polars"])
def test_a_stray_quotation_mark_swallows_no_rows(n_rows):
    items = {10: '"big pipe', 60: '6" pipe'}
    text = lines("a,item,b,y", lambda i: f"{i},{items.get(i, 'pipe')},{i % 7},{i % 2}", n_rows)
    with pytest.raises(DataError, match="Line 12 opens a quotation"):
        read(text)


def test_a_total_row_is_left_out():
    text = lines("shop,a,y", lambda i: f"s{i % 3},{i % 7},{i}.5") + "Total,174,1800\n"
    result = prepared(read(text), "regression")
    assert len(result.data) == len(labelled(result.schema, read(text)).data) == 60
    assert any("row 61" in warning for warning in result.warnings)
    doubling = lines("a,y", lambda i: f"{i},{2**i}", 30)
    assert len(prepared(read(doubling), "regression").data) == 30


def test_joined_files_lose_their_second_header():
    text = lines("a,b,y", lambda i: f"{'uv'[i % 2]},{i % 3},{['no', 'yes'][i % 2]}")
    result = prepared(read(text + "\ufeff" + text))
    assert (len(result.data), result.schema.classes) == (120, ["no", "yes"])
    assert result.schema.columns[1].type == "numeric"


def test_cells_merged_down_a_column_count_in_each_row():
    plain = as_xlsx({"Sheet": [[], [None, "shop", "y"], [None, "N", 1], [None, None, 2]]})
    merges = b'</sheetData><mergeCells><mergeCell ref="B3:B4"/></mergeCells>'
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(plain)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"</sheetData>", merges))
    assert read(file.getvalue()).head(2) == [["N", 1], ["N", 2]]


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_ZSTANDARD])
def test_a_damaged_archive_of_another_method_is_no_workbook(method):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.writestr("xl/workbook.xml", bytes(range(256)) * 50)
    damaged = file.getvalue()[:50] + b"\xff" * 40 + file.getvalue()[90:]
    with pytest.raises(DataError, match="not a table"):
        read(damaged)


def test_other_sheets_are_mentioned():
    book = as_xlsx({"About": [["key", "value"], ["by", "me"]], "Data": [["a", "y"], [1, 2]]})
    with pytest.raises(DataError, match='sheet "About", not "Data"'):
        prepared(read(book))
    assert read_table(book, ReadOptions(sheet="Data")).warnings == ()


def test_a_period_is_not_taken_for_its_number():
    frame = pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M"), "a": [1, 2]})
    assert read(frame.to_parquet()).names == ("a",)


def test_a_class_that_may_mean_missing_is_pointed_out():
    result = prepared(read(lines("x,y", lambda i: f"{i},{['NA', 'p', 'q'][i * i % 7 % 3]}")))
    assert any('"NA" counts as a class' in warning for warning in result.warnings)


@pytest.mark.parametrize("orient", ["split", "table"])
def test_pandas_json_may_be_the_whole_body(api, orient):
    text = pd.DataFrame({"a": [1, 2, 3], "b": [4, 5, 6]}).to_json(orient=orient, index=False)
    assert api.post("/datasets?name=frame", content=text).json()["n_rows"] == 3
