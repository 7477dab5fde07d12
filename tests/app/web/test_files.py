"""The page's files, without a browser."""

import re

import pytest

from stumpwise.app.web.assets import STATIC
from tests.app.servers import train


def test_the_page_is_served_under_the_content_security_policy(api):
    answer = api.get("/")
    assert answer.headers["content-type"] == "text/html; charset=utf-8"
    assert answer.headers["content-security-policy"].startswith("default-src 'self';")


@pytest.mark.parametrize("name", ["js/main.js", "plotly.min.js", "examples/penguins.csv"])
def test_a_file_is_sent_only_once(api, name):
    tag = api.get(f"/static/{name}").raise_for_status().headers["etag"]
    assert api.get(f"/static/{name}", headers={"If-None-Match": tag}).status_code == 304


def test_the_chart_library_is_compressed_for_those_who_ask(api):
    plain, packed = (
        api.get("/static/plotly.min.js", headers={"Accept-Encoding": encoding})
        for encoding in ("identity", "gzip")
    )
    assert plain.content == packed.content
    assert packed.num_bytes_downloaded < plain.num_bytes_downloaded / 2


@pytest.mark.parametrize(
    "name",
    ["none.js", "js", "", "..%2Fassets.py", "examples/..%2Fpyproject.toml", "%00", "a" * 999],
)
def test_nothing_else_is_served(api, name):
    answer = api.get(f"/static/{name}")
    assert (answer.status_code, answer.json()["status"]) == (404, 404)


def test_no_script_turns_text_into_markup():
    ways = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|DOMParser|document\.write|srcdoc")
    scripts = list(STATIC.rglob("*.js"))
    assert scripts
    assert [script.name for script in scripts if ways.search(script.read_text())] == []


def test_the_schema_says_what_a_form_needs(api):
    rows = [[i % 7, "same", ["red", "blue"][i % 2], i % 3 == 0, "ab"[i % 2]] for i in range(40)]
    names = ["size", "constant", "colour", "sold", "y"]
    model = train(api, columns=names, rows=rows, target="y", algorithm="samme", n_estimators=2)
    assert api.get(f"/models/{model['name']}/schema").json() == {
        "model": model["name"],
        "version": 1,
        "inputs": ["size", "constant", "colour", "sold"],
        "features": [
            {"name": "size", "type": "numeric", "categories": []},
            {"name": "colour", "type": "categorical", "categories": ["blue", "red"]},
            {"name": "sold", "type": "boolean", "categories": ["false", "true"]},
        ],
    }
