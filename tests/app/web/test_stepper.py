"""The bundled examples, followed as a learner would. The numbers are worked by hand."""

import pytest
from playwright.sync_api import expect

from tests.app.web.pages import as_number


def start(visitor, title, name):
    page = visitor.open("train")
    page.locator(".example").filter(has=page.get_by_text(title, exact=True)).click()
    visitor.wait_for_model(name)
    return page


def next_round(visitor, number):
    visitor.press("Next")
    expect(visitor.page.get_by_alt_text(f"The tree of round {number}.")).to_be_visible()


def test_five_rows(visitor):
    page = start(visitor, "Five rows", "example-five-rows")
    verdicts = visitor.column("Rows and verdicts", "Verdict")
    assert verdicts == ["right", "wrong", "right", "right", "right"]
    expect(page.get_by_text("Total error = 1 wrong / 5 rows = 0.2")).to_be_visible()
    expect(page.get_by_text("α = ½ × ln((1 − 0.2) / 0.2) = 0.6931")).to_be_visible()
    assert visitor.column("Weights", "After") == ["0.1", "0.4", "0.1", "0.1", "0.1"]
    expect(page.get_by_text("The new weights add up to 0.8.")).to_be_visible()
    assert visitor.column("Weights", "Normalised") == ["0.125", "0.5", "0.125", "0.125", "0.125"]
    ends = [bucket.split(" to ")[1] for bucket in visitor.column("Buckets", "Bucket")]
    assert ends == ["0.125", "0.625", "0.75", "0.875", "1"]
    assert visitor.column("Buckets", "Drawn")[1] == "twice, by 0.46, 0.55"

    next_round(visitor, 2)
    assert visitor.column("Weights", "Row") == ["2", "1", "2", "3", "5"]
    next_round(visitor, 3)
    assert visitor.column("Votes", "The tree says") == ["1", "1", "0"]
    expect(page.get_by_text("Answer = 1 (actual: 1)")).to_be_visible()

    page.reload()
    expect(visitor.field("Round")).to_have_value("3")


def test_ten_climbers(visitor):
    page = start(visitor, "Ten climbers", "example-climbers")
    assert visitor.column("Rows and verdicts", "The tree says")[3:5] == ["250", "250"]
    assert visitor.column("Weights", "After")[2:5] == ["0.05", "0.2", "0.2"]
    assert visitor.column("Weights", "Normalised")[2:5] == ["0.0625", "0.25", "0.25"]
    expect(page.get_by_text("Next rows: 4, 7, 4, 4, 5, 5, 6, 1, 2, 4")).to_be_visible()

    next_round(visitor, 2)
    assert visitor.column("Rows and verdicts", "The tree says").count("233.33") == 3
    expect(page.get_by_text("α = ½ × ln((1 − 0.3) / 0.3) = 0.4236")).to_be_visible()
    moves = zip(
        visitor.column("Weights", "Before"), visitor.column("Weights", "After"), strict=True
    )
    assert {after for before, after in moves if before == "0.0625"} == {"0.04092", "0.09547"}
    visitor.field("For row").select_option(label="5")
    mean = "(0.6931 × 250 + 0.4236 × 233.33) / (0.6931 + 0.4236) = 243.68"
    expect(page.get_by_text(mean)).to_be_visible()


def test_ten_climbers_under_r2_by_keyboard(visitor):
    page = start(visitor, "Ten climbers, R2", "example-climbers-r2")
    visitor.field("Slide through the rounds").focus()
    for number, worked in enumerate([(0.3, 0.8473), (0.1113, 2.0773), (0.1777, 1.5321)], 1):
        expect(page.get_by_alt_text(f"The tree of round {number}.")).to_be_visible()
        shown = page.locator(".figures .value").all_text_contents()[:2]
        assert tuple(map(as_number, shown)) == pytest.approx(worked, abs=5e-4)
        page.keyboard.press("ArrowRight")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()


def test_penguins_with_every_option_left_to_the_service(visitor, api):
    start(visitor, "Penguins", "example-penguins")
    visitor.tab("Details")
    trials = api.get("/models/example-penguins").json()["search"]["trials"][:10]
    assert visitor.column("What was tried", "Outcome") == [trial["outcome"] for trial in trials]
    visitor.press("Show baselines")
    constant, *_, boosted = map(as_number, visitor.column("Simpler models", "Accuracy"))
    assert constant < 50 < 90 < boosted
