"""The page, as a person uses it."""

import re

from playwright.sync_api import expect

PATIENCE_MS = 60_000
TABS = ["Overview", "Features", "Errors", "Rounds", "Predict", "Details", "Versions"]

_DROP = """([zone, name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


class Visitor:
    def __init__(self, context, url):
        self.url = url
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_MS)
        self._logged, self._requested, self._expected = [], [], []
        self.page.on("console", self._note)
        self.page.on("pageerror", lambda error: self._logged.append(str(error)))
        self.page.on("request", lambda request: self._requested.append(request.url))

    def _note(self, message):
        if message.type in ("error", "warning"):
            self._logged.append(message.text)

    def expect_refusal(self, status):
        """Chromium itself logs every answer that is an error."""
        self._expected.append(f"the server responded with a status of {status}")

    def expect_outage(self):
        self._expected.append("net::ERR_")

    def complaints(self):
        own = (f"{self.url}/", f"blob:{self.url}/", "data:")
        outside = [url for url in self._requested if not url.startswith(own)]
        return outside + [
            line for line in self._logged if not any(part in line for part in self._expected)
        ]

    def open(self, address=""):
        self.page.goto(f"{self.url}/#/{address}")
        return self.page

    def settle(self):
        """Wait until everything is fetched and every chart is drawn."""
        expect(self.page.get_by_role("heading", level=1)).to_be_visible()
        expect(self.page.locator("[aria-busy], .plot:not(:has(.xtick))")).to_have_count(0)

    def tab(self, name):
        link = self.page.locator(".tabs").get_by_role("link", name=name)
        link.click()
        expect(link).to_have_attribute("aria-current", "page")
        self.settle()

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def drop(self, name, text):
        self.page.evaluate(_DROP, [self.page.locator(".drop").element_handle(), name, text])

    def column(self, table, title):
        """The texts in a table's column."""
        found = self.page.get_by_role("table", name=table, exact=True)
        expect(found).to_be_visible()
        position = found.locator("th").all_text_contents().index(title) + 1
        return found.locator(f"td:nth-child({position})").all_text_contents()

    def train(self, *, target, name, **options):
        """Fill in the form of the table that is open. The options go by the API's names."""
        self.field("Column to predict").select_option(target)
        self.field("Model name").fill(name)
        if options:
            self.page.get_by_text("Learning options").click()
        for option, value in options.items():
            control = self.page.locator(f"[name={option}]")
            if isinstance(value, str):
                control.select_option(value)
            else:
                control.fill(str(value))
        self.press("Train")

    def wait_for_model(self, name):
        expect(self.page).to_have_url(re.compile(f"#/models/{name}:"))
        self.settle()


def as_number(text):
    return float(text.replace("−", "-").replace(",", "").removesuffix("%"))
