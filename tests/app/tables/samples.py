"""A small table with a column of every type, and the ways people save it."""

import codecs
import csv
import datetime
import gzip
import io
import json
import random
import zipfile
from xml.sax.saxutils import escape

import numpy as np
import polars as pl
from hypothesis import strategies as st

from stumpwise.app.tables.options import ColumnChoices, ReadOptions
from stumpwise.app.tables.preparing import prepare
from stumpwise.app.tables.reading.files import read_table
from stumpwise.app.tables.reading.rows import table_from_rows


def sales(n_rows=60):
    draw = random.Random(1)
    records = []
    for row in range(n_rows):
        price = round(draw.uniform(5, 9000), 2)
        records.append(
            {
                "city": draw.choice(["Zürich", "São Paulo", "New York, NY", 'The "Hub"', "None"]),
                "sold": datetime.date(2023, 1, 1) + datetime.timedelta(draw.randrange(500)),
                "price (€)": price,
                "units": draw.randint(1, 50_000),
                "change": round(draw.gauss(0, 2), 3) if row % 9 else None,
                "member": draw.random() < 0.5,
                "zip": draw.choice(["00501", "02134", "90210"]),
                "y": "sí" if price + draw.gauss(0, 2000) > 4500 else "no",
            }
        )
    return records


def as_csv(records, cell=str, gap="", delimiter=",", header=True, **style):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, **{"lineterminator": "\n"} | style)
    writer.writerows([list(records[0])] * header)
    writer.writerows([gap if v is None else cell(v) for v in row.values()] for row in records)
    return text.getvalue()


def as_xlsx(sheets):
    """A workbook of {name: rows}, with dates as Excel keeps them: styled numbers."""

    def cell(address, value):
        if isinstance(value, bool):
            return f'<c r="{address}" t="b"><v>{int(value)}</v></c>'
        if isinstance(value, datetime.date):
            serial = (value - datetime.date(1899, 12, 30)).days
            return f'<c r="{address}" s="1"><v>{serial}</v></c>'
        if isinstance(value, str):
            return f'<c r="{address}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
        return "" if value is None else f'<c r="{address}"><v>{value}</v></c>'

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as book:
        entries = links = ""
        for i, (name, rows) in enumerate(sheets.items(), 1):
            entries += f'<sheet name="{name}" sheetId="{i}" r:id="r{i}"/>'
            links += (
                f'<Relationship Id="r{i}" Type="{office}/worksheet" Target="worksheets/{i}.xml"/>'
            )
            body = rows if isinstance(rows, str) else ""
            for r, row in enumerate([] if body else rows, 1):
                cells = "".join(cell(f"{chr(65 + c)}{r}", value) for c, value in enumerate(row))
                body += f'<row r="{r}">{cells}</row>'
            sheet = f"<worksheet><sheetData>{body}</sheetData></worksheet>"
            book.writestr(f"xl/worksheets/{i}.xml", sheet)
        main = f'<Relationship Id="r" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{main}</Relationships>")
        workbook = f'<workbook xmlns:r="{office}"><sheets>{entries}</sheets></workbook>'
        book.writestr("xl/workbook.xml", workbook)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
        book.writestr("xl/styles.xml", f"<styleSheet>{styles}</styleSheet>")
    return file.getvalue()


def as_parquet(frame):
    file = io.BytesIO()
    frame.write_parquet(file)
    return file.getvalue()


def grid(records):
    return [list(records[0]), *(list(record.values()) for record in records)]


def _numbers(write):
    return lambda value: write(value) if type(value) in (int, float) else str(value)


def _dates(pattern):
    return lambda value: value.strftime(pattern) if type(value) is datetime.date else str(value)


def _json(value, **style):
    return json.dumps(value, default=str, **style)


def _each_line(text, pattern):
    return "".join(pattern.format(line) + "\n" for line in text.splitlines())


_german = _numbers(lambda n: f"{n:,}".translate(str.maketrans(",.", ".,")))
_decimal_comma = _numbers(lambda n: str(n).replace(".", ","))

_SAVINGS = {
    "csv": as_csv,
    "tsv": lambda r: as_csv(r, delimiter="\t"),
    "pipes": lambda r: as_csv(r, delimiter="|"),
    "semicolons": lambda r: as_csv(r, delimiter=";"),
    "sep line": lambda r: "sep=;\n" + as_csv(r, delimiter=";"),
    "gzip": lambda r: gzip.compress(as_csv(r).encode()),
    "all quoted": lambda r: as_csv(r, quoting=csv.QUOTE_ALL),
    "decimal commas": lambda r: as_csv(r, _decimal_comma, delimiter=";"),
    "quoted decimal commas": lambda r: as_csv(r, _decimal_comma),
    "thousands": lambda r: as_csv(r, _numbers("{:,}".format)),
    "german thousands": lambda r: as_csv(r, _german, delimiter=";"),
    "swiss thousands": lambda r: as_csv(r, _numbers(lambda n: f"{n:,}".replace(",", "’"))),
    "currency": lambda r: as_csv(r, _numbers(lambda n: f"${n:,}" if n >= 0 else f"(${-n:,})")),
    "units": lambda r: as_csv(r, _numbers("{} kg".format)),
    "bom": lambda r: codecs.BOM_UTF8 + as_csv(r).encode(),
    "utf-16": lambda r: as_csv(r, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda r: codecs.BOM_UTF16_BE + as_csv(r).encode("utf-16-be"),
    "utf-16 without bom": lambda r: as_csv(r).encode("utf-16-le"),
    "cp1252": lambda r: as_csv(r).encode("cp1252"),
    "decomposed accents": lambda r: as_csv(r).replace("í", "i\u0301").replace("ü", "u\u0308"),
    "crlf": lambda r: as_csv(r, lineterminator="\r\n"),
    "cr": lambda r: as_csv(r, lineterminator="\r"),
    "no final newline": lambda r: as_csv(r).rstrip(),
    "title lines": lambda r: "Sales report\nMade on 4 May, by hand\n\n" + as_csv(r),
    "padded title": lambda r: "Sales report,,,,,,,\n,,,,,,,\n" + as_csv(r),
    "blank lines": lambda r: as_csv(r, lineterminator="\n\n"),
    "blank rows": lambda r: as_csv(r[:9]) + ",,,,,,,\n" + as_csv(r[9:], header=False) + ",,,,,,,\n",
    "empty columns": lambda r: _each_line(as_csv(r), ",{},,"),
    "pandas index": lambda r: as_csv([{"": i, **row} for i, row in enumerate(r)]),
    "r row names": lambda r: as_csv([{"": i + 1, **row} for i, row in enumerate(r)])[1:],
    "spaces": lambda r: as_csv(r, " {} ".format, gap=" "),
    "space after commas": lambda r: as_csv(r, delimiter="\t", quoting=1).replace("\t", ", "),
    "NA": lambda r: as_csv(r, gap="NA"),
    "question marks": lambda r: as_csv(r, gap="?"),
    "TRUE": lambda r: as_csv(r).replace("True", "TRUE").replace("False", "FALSE"),
    "day first": lambda r: as_csv(r, _dates("%d/%m/%Y")),
    "month first": lambda r: as_csv(r, _dates("%m/%d/%y")),
    "dotted dates": lambda r: as_csv(r, _dates("%d.%m.%Y")),
    "month names": lambda r: as_csv(r, _dates("%b %d, %Y")),
    "midnights": lambda r: as_csv(r, _dates("%Y-%m-%dT00:00:00Z")),
    "json": _json,
    "indented json": lambda r: _json({"count": len(r), "data": r}, indent=2),
    "json table": lambda r: _json({"columns": grid(r)[0], "rows": grid(r)[1:]}),
    "json columns": lambda r: _json({k: dict(enumerate(row[k] for row in r)) for k in r[0]}),
    "json with NaN": lambda r: _json(r).replace("null", "NaN"),
    "json lines": lambda r: "".join(_json(row) + "\n" for row in r),
    "parquet": lambda r: as_parquet(pl.DataFrame(r)),
    "xlsx": lambda r: as_xlsx({"Empty": [], "Sales": grid(r)}),
    "xlsx with a title": lambda r: as_xlsx({"Sales": [["Report"], [], *grid(r)]}),
}
SAVINGS = list(_SAVINGS)


def saved(way, records):
    content = _SAVINGS[way](records)
    return content.encode() if isinstance(content, str) else content


_ODD_CELLS = [
    st.integers(0, 2),
    st.integers(),
    st.floats(),
    st.booleans(),
    st.text(max_size=3),
    st.datetimes().map(str),
    st.sampled_from(["1,5", "1.234", "1,234", "007", "+1", "-0", "5%", "1.0", "00.5", "9" * 19]),
    st.sampled_from(["a", "A", " a", "NA", "TRUE", "true", "9:30", "1/2/2024", "13/1/2024", "a’"]),
]


@st.composite
def odd_files(draw):
    """Small tables whose columns each mix one or two kinds of awkward cells."""
    kinds = st.lists(st.sampled_from([st.none(), *_ODD_CELLS]), min_size=1, max_size=2)
    names = draw(st.lists(st.text(max_size=2), max_size=2, unique=True))
    columns = {name: st.one_of(draw(kinds)) for name in [*names, "last", "label"]}
    rows = draw(st.lists(st.tuples(*columns.values()), min_size=2, max_size=8))
    records = [dict(zip(columns, row, strict=True)) for row in rows]
    way = draw(st.sampled_from(["csv", "semicolons", "json", "json lines"]))
    return saved(way, records * draw(st.sampled_from([1, 1, 1, 300])))


def read(text, schema=None, **options):
    content = text.encode() if isinstance(text, str) else text
    return read_table(content, ReadOptions(**options), schema=schema)


def table_of(**columns):
    rows = list(map(list, zip(*columns.values(), strict=True)))
    return table_from_rows(rows, ReadOptions(columns=list(columns)))


def prepared(table, task=None, target="y", **choices):
    table = read(table) if isinstance(table, str | bytes) else table
    return prepare(table, ColumnChoices(target=target, **choices), task)


def one_column(cells, delimiter=",", choices=None, **options):
    """Prepare a file whose column `x` holds `cells`, beside a column that is always kept."""
    records = [{"x": x, "other": i % 2, "y": "ab"[i % 2]} for i, x in enumerate(cells)]
    return prepared(read(as_csv(records, delimiter=delimiter), **options), **choices or {})


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, np.array(expected, dtype=np.float64), strict=True)
