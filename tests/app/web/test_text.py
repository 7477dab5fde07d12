"""Whatever a user's table holds, it is shown as text."""

import csv
import io
import json
import random
import subprocess
from urllib.parse import quote, unquote
from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.app.servers import fresh_name, train
from tests.app.trainings import STUMPS
from tests.app.web.pages import TABS

NUMBER = "<a href='/made'>%{y}, &lt;</a>"
CATEGORY = "<img src=/made onerror=f()>"
TARGET = '"><i id=made>y</i>'
CLASSES = ["</text><svg id=made>", "<b id=made>%{x}</b>", "<script>f()</script>"]
CATEGORIES = ["'$(touch made)'", "`touch made` \\ <u id=made>"]
MADE = "#made, [src='/made'], [onerror], main script, .plot a"


def marked_up_table():
    chance, text = random.Random(0), io.StringIO()
    writer = csv.writer(text)
    writer.writerow([NUMBER, CATEGORY, "__proto__", TARGET])
    for _ in range(90):
        size, kind = chance.randrange(30), chance.randrange(2)
        label = CLASSES[0 if size < 12 else 1 + kind] if chance.random() < 0.9 else CLASSES[1]
        writer.writerow([size, CATEGORIES[kind], chance.randrange(5), label])
    return text.getvalue()


def test_markup_stays_text_in_every_view(visitor, tmp_path):
    page, name = visitor.open("train"), fresh_name()
    visitor.drop(f"{CATEGORY.replace('/', '')}.csv", marked_up_table())
    expect(page.get_by_role("heading", level=1)).to_contain_text("onerror=f()>")
    assert visitor.column("Columns", "Column") == [NUMBER, CATEGORY, "__proto__", TARGET]
    expect(page.locator(MADE)).to_have_count(0)
    visitor.train(target=TARGET, name=name, algorithm="samme", max_depth=2, n_estimators=4)
    visitor.wait_for_model(name)
    for tab in TABS:
        visitor.tab(tab)
        expect(page.locator(".heading")).to_contain_text(TARGET)
        expect(page.locator(MADE)).to_have_count(0)

    visitor.tab("Features")
    plot = page.get_by_role("img", name=f"Effect of {NUMBER}")
    expect(plot.locator(".xtitle")).to_have_text(NUMBER)
    plot.scroll_into_view_if_needed()
    box = plot.locator(".js-line").last.bounding_box()
    page.mouse.move(box["x"] + 3, box["y"] + box["height"] / 2)
    tooltip = plot.locator(".hovertext").first.text_content()
    assert any(tooltip.startswith(label) for label in CLASSES), tooltip

    visitor.tab("Rounds")
    source = page.get_by_alt_text("The tree of round 1.").get_attribute("src")
    picture = ElementTree.fromstring(unquote(source.partition(",")[2]))
    assert {NUMBER, CATEGORY, CLASSES[0]} <= set(picture.itertext())

    visitor.tab("Predict")
    expect(page.get_by_role("list", name="Contributions")).to_contain_text("__proto__ = ")
    for category in CATEGORIES:
        visitor.field(CATEGORY).select_option(category)
        expect(page.get_by_role("list", name="Contributions")).to_contain_text(category)
        command = page.locator(".command code").text_content()
        direct = {"PATH": "/usr/bin:/bin"}  # and so no proxy
        ran = subprocess.run(command, shell=True, cwd=tmp_path, env=direct, capture_output=True)
        answer = json.loads(ran.stdout)
        assert answer["predictions"] == [page.locator(".answer strong").text_content()]
        assert not answer.get("warnings")
    assert list(tmp_path.iterdir()) == []

    visitor.open()
    expect(page.get_by_role("row", name=name)).to_contain_text(TARGET)
    expect(page.locator(MADE)).to_have_count(0)


def test_markup_in_a_model_name_stays_text(visitor):
    visitor.expect_refusal(404)
    page = visitor.open(f"models/{quote('<i id=made>', safe='')}")
    expect(page.get_by_role("alert")).to_contain_text("<i id=made>")
    expect(page.locator(MADE)).to_have_count(0)


def test_long_whole_numbers_keep_every_digit(visitor, api):
    labels = [2**53, 2**53 + 1]
    y = [labels[0]] * 2 + [labels[1]] * 2
    model = train(api, X=[[0], [1], [2], [3]], y=y, task="classification", **STUMPS)
    page = visitor.open(f"models/{model['name']}")
    expect(page.locator(".matrix thead th")).to_have_text([str(label) for label in labels])
    visitor.tab("Details")
    expect(page.locator(".facts div", has_text="max_features").locator("dd")).to_have_text("1.0")
