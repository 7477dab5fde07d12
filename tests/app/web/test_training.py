"""From a file to a model, and on to an explanation."""

import csv
import json

import pytest
from playwright.sync_api import expect

from tests.app.servers import fresh_name
from tests.app.trainings import endless, job_when, submit
from tests.app.web.pages import as_number

GENTOO = {
    "bill_length_mm": 47.5,
    "bill_depth_mm": 14.2,
    "flipper_length_mm": 220,
    "body_mass_g": 5400,
}


def test_from_upload_to_explanation(visitor, api, penguins):
    page, name = visitor.open("train"), fresh_name()
    page.locator("[type=file]").set_input_files(penguins)
    expect(page.get_by_text("344 rows · 8 columns")).to_be_visible()
    assert "Adelie (152), Gentoo (124), Chinstrap (68)" in visitor.column("Columns", "Values")
    visitor.field("Use of year").select_option("Leave out")
    visitor.train(target="species", name=name, algorithm="samme", max_depth=2, n_estimators=20)
    visitor.wait_for_model(name)

    model = api.get(f"/models/{name}").json()
    held_out = model["metrics"]["test"]
    assert "year" not in [feature["name"] for feature in model["features"]]
    expect(page.locator(".figures .value").first).to_have_text(f"{held_out['accuracy']:.1%}")
    counts = [str(count) for row in held_out["confusion_matrix"] for count in row]
    expect(page.locator(".matrix tbody td")).to_have_text(counts)
    expect(visitor.card("Learning curve").locator(".js-line")).to_have_count(2)

    visitor.tab("Errors")
    hardest = api.get(f"/models/{name}/hardest?limit=20").json()["items"]
    visitor.card("Hardest rows").get_by_role("button", name="Show more").click()
    expect(visitor.card("Hardest rows").locator("tbody tr")).to_have_count(20)
    assert visitor.column("Hardest rows", "Row") == [str(item["row"]) for item in hardest]

    visitor.tab("Predict")
    expect(page.locator(".answer strong")).to_have_text("Adelie")
    visitor.field("island").select_option("Biscoe")
    for feature, value in GENTOO.items():
        visitor.field(feature).fill(str(value))
    reasons = page.get_by_role("list", name="Contributions")
    expect(reasons).to_contain_text("body_mass_g = 5400")
    expect(page.locator(".answer strong")).to_have_text("Gentoo")
    row = GENTOO | {"island": "Biscoe", "sex": "male"}
    answer = api.post("/predict", json={"model": name, "rows": [row], "explain": True}).json()
    features = [text.split(" = ")[0] for text in reasons.locator(".label").all_text_contents()]
    shown = map(as_number, reasons.locator(".numeric").all_text_contents())
    expected = answer["explanations"][0]["contributions"]
    assert dict(zip(features, shown, strict=True)) == pytest.approx(expected, abs=0.051)

    visitor.field("Carry over").select_option("species")
    visitor.drop("birds.csv", penguins.read_text())
    with page.expect_download() as download:
        visitor.press("Download CSV")
    scored = list(csv.DictReader(download.value.path().read_text().splitlines()))
    answer = api.post("/predict", params={"model": name}, content=penguins.read_bytes()).json()
    assert download.value.suggested_filename == "birds-scored.csv"
    assert [row["prediction"] for row in scored] == answer["predictions"]
    assert scored[-1]["species"] == "Chinstrap"


def test_the_curve_grows_until_training_is_cancelled(visitor, api):
    job = submit(api, endless(test_fraction=0))
    try:
        page = visitor.open()
        visitor.card("In training").get_by_role("link", name=job["name"]).click()
        line = visitor.card("Learning curve").locator(".js-line").first
        expect(line).not_to_have_attribute("d", line.get_attribute("d"))
        visitor.press("Cancel training")
        expect(page.get_by_text("Training was cancelled")).to_be_visible()
        assert api.get(f"/jobs/{job['id']}").json()["status"] == "cancelled"
    finally:
        api.post(f"/jobs/{job['id']}/cancel")
        job_when(api, job, "cancelled")


def test_mistakes_are_explained_and_can_be_put_right(visitor, api):
    visitor.expect_refusal(422)
    page, name = visitor.open("train"), fresh_name()
    visitor.drop("empty.csv", "")
    expect(page.get_by_role("alert")).to_contain_text("empty")

    visitor.drop(
        "marks.csv", "hours,mark\n" + "".join(f"{i % 9},{30 + i % 9}\n" for i in range(40))
    )
    visitor.train(target="mark", name=name, max_depth=2, n_estimators=3)
    expect(page.get_by_role("alert")).to_contain_text("task")
    visitor.field("It holds").select_option("regression")
    visitor.press("Train")
    visitor.wait_for_model(name)

    visitor.tab("Predict")
    visitor.field("hours").fill("many")
    expect(page.get_by_role("alert")).to_contain_text("many")
    visitor.field("hours").fill("8")
    [expected] = api.post("/predict", json={"model": name, "rows": [[8]]}).json()["predictions"]
    expect(page.get_by_role("list", name="Contributions")).to_contain_text("hours = 8")
    assert as_number(page.locator(".answer strong").inner_text()) == pytest.approx(expected, 1e-4)


def test_a_failed_job_says_why(visitor, api):
    either_but_not_both = {"X": [[0, 0], [0, 1], [1, 0], [1, 1]], "y": [0, 1, 1, 0]}
    job = submit(
        api, either_but_not_both | {"algorithm": "samme", "max_depth": 1, "n_estimators": 3}
    )
    page = visitor.open(f"jobs/{job['id']}")
    expect(page.get_by_role("alert")).to_contain_text(job_when(api, job, "failed")["error"])
    expect(page.get_by_role("button", name="Cancel training")).to_be_hidden()


def test_reading_options_reach_the_service(visitor):
    page = visitor.open("train")
    page.get_by_text("Reading options").click()
    visitor.field("Also missing").fill("-1")
    visitor.drop("ages.json", json.dumps([{"age": age} for age in (-1, 20, 35, 31)]))
    assert visitor.column("Columns", "Missing") == ["25.0%"]
