"""A new service with keys, met by keyboard alone."""

from playwright.sync_api import expect

KEY, PREDICT_KEY = "the-full-key-0123456789", "the-predict-key-0123456789"


def enter_key(page, key):
    expect(page.get_by_label("API key").last).to_be_focused()
    page.keyboard.type(key)
    page.keyboard.press("Enter")


def tab_to(page, control):
    expect(control).to_be_visible()
    for _ in range(30):
        page.keyboard.press("Tab")
        if control.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError("the Tab key does not reach it")


def test_a_first_visit_and_a_service_that_goes_away(visit, start_server):
    server = start_server(api_key=KEY, predict_key=PREDICT_KEY)
    visitor = visit(server)
    visitor.expect_refusal(401)
    visitor.expect_refusal(403)
    page = visitor.open()
    enter_key(page, "a guess")
    expect(page.get_by_role("alert")).to_have_text("That key is not valid.")
    enter_key(page, PREDICT_KEY)
    expect(page.get_by_role("alert")).to_contain_text("This key only predicts.")
    enter_key(page, KEY)

    expect(page.get_by_role("heading", level=1)).to_have_text("Train a model, then see inside it")
    tab_to(page, page.locator("[type=file]"))
    tab_to(page, page.get_by_role("button", name="Five rows"))
    page.keyboard.press("Enter")
    visitor.wait_for_model("example-five-rows")
    tab_to(page, page.get_by_role("link", name="Predict"))
    page.keyboard.press("Enter")
    expect(page.locator(".command")).to_contain_text("Bearer $STUMPWISE_API_KEY")
    assert KEY not in page.content() + page.url

    visitor.press("Forget key")
    enter_key(page, KEY)
    expect(page.locator(".answer")).to_be_visible()
    visitor.settle()

    visitor.expect_outage()
    server.kill()
    visitor.field("hours studied").fill("8")
    expect(visitor.card("Prediction")).to_contain_text("The service did not answer.")
    expect(visitor.card("Prediction").get_by_role("button", name="Try again")).to_be_visible()
