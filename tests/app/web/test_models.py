"""The list of models, and a model's page for every kind of model."""

import random
import string

import pytest
from playwright.sync_api import expect

from tests.app.servers import fresh_name, train
from tests.app.trainings import TEN_ROWS, noise
from tests.app.web.pages import TABS

PHONE = {"viewport": {"width": 360, "height": 740}}


def many_classes(labels):
    chance = random.Random(0)
    codes = [i % len(labels) for i in range(10 * len(labels))]
    X = [[code + chance.gauss(0, 0.4), chance.random()] for code in codes]
    options = {"algorithm": "gentle", "max_depth": 2, "n_estimators": 3}
    return {"X": X, "y": [labels[code] for code in codes], **options}


def sales():
    chance = random.Random(0)
    rows = [
        {
            "day": f"2024-{1 + i % 12:02}-{1 + i % 28:02}",
            "opens": f"{8 + i % 5:02}:30",
            "shop with a name as long as a sentence" * 3: chance.choice(["north", "south", None]),
            "sunny": chance.random() < 0.5,
            "takings": 1000.5 * (i % 12) + chance.gauss(0, 500),
        }
        for i in range(120)
    ]
    return {"rows": rows, "target": "takings", "algorithm": "r2", "max_depth": 4, "n_estimators": 8}


KINDS = {
    "26 classes": many_classes(string.ascii_uppercase),
    "a quantity, from dates and categories": sales(),
    "1,000 rounds": noise(200) | {"algorithm": "real", "max_depth": 1, "n_estimators": 1000},
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_view_fits_a_phone(visit, server, api, kind):
    visitor = visit(server, **PHONE)
    page = visitor.open(f"models/{train(api, **KINDS[kind])['name']}")
    for tab in TABS:
        visitor.tab(tab)
        expect(page.locator(".card").first).to_be_visible()
        expect(page.get_by_role("alert")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, tab


def test_very_many_classes_get_a_list_of_mistakes(visitor, api):
    model = train(api, **many_classes([f"kind {i}" for i in range(50)]))
    visitor.open(f"models/{model['name']}")
    matrix = model["metrics"]["test"]["confusion_matrix"]
    mistakes = [n for i, row in enumerate(matrix) for j, n in enumerate(row) if n and i != j]
    shown = visitor.column("The commonest mistakes", "Rows")
    assert list(map(int, shown)) == sorted(mistakes, reverse=True)[:10]


def test_an_imported_model_shows_what_needs_no_rows(visitor, api):
    visitor.expect_refusal(404)
    file = api.get(f"/models/{train(api, **TEN_ROWS)['name']}/export").content
    name = fresh_name()
    api.post("/models/import", params={"name": name}, content=file).raise_for_status()
    page = visitor.open(f"models/{name}")
    for tab in TABS:
        visitor.tab(tab)
        expect(page.get_by_role("alert")).to_have_count(0)
    visitor.tab("Errors")
    expect(visitor.card("Hardest rows")).to_contain_text("imported")
    visitor.tab("Predict")
    visitor.field("x0").fill("4")
    expect(page.get_by_role("list", name="Contributions")).to_contain_text("x0 = 4")
    expect(page.locator(".answer strong")).to_have_text("0")


def test_versions_and_aliases(visitor, api):
    name = fresh_name()
    for _ in range(2):
        train(api, name=name, **TEN_ROWS)
    page = visitor.open(f"models/{name}/versions")
    page.on("dialog", lambda dialog: dialog.accept())
    visitor.field("Alias").fill("live")
    visitor.field("Points to").select_option("v1")
    visitor.press("Set alias")
    expect(page.get_by_role("button", name="Remove the alias live")).to_be_visible()
    assert api.get(f"/models/{name}@live").json()["version"] == 1

    with page.expect_download() as download:
        visitor.press("Export model file")
    again = api.post("/models/import", content=download.value.path().read_bytes())
    assert again.json()["version"] == 3

    visitor.press("Delete v2")
    listed = page.get_by_role("row", name=name).locator(".version")
    expect(listed).to_have_text(["v3", "v1@live"])

    visitor.expect_refusal(409)
    listed.last.click()
    visitor.tab("Versions")
    visitor.press("Delete v1")
    expect(page.get_by_role("alert")).to_contain_text("live")
    visitor.press("Remove the alias live")
    expect(page.get_by_text("@live")).to_have_count(0)


def test_charts_follow_the_theme_which_is_remembered(visit, server, api):
    visitor = visit(server, color_scheme="dark")
    page = visitor.open(f"models/{train(api, **TEN_ROWS)['name']}")
    card, line = visitor.card("Learning curve"), page.locator(".js-line")
    expect(card).to_have_css("background-color", "rgb(22, 26, 34)")
    expect(line).to_have_css("stroke", "rgb(123, 164, 247)")
    visitor.press("Switch between light and dark")
    expect(line).to_have_css("stroke", "rgb(43, 95, 208)")
    page.reload()
    expect(card).to_have_css("background-color", "rgb(255, 255, 255)")
