import pytest
from selenium.common import WebDriverException
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

from tests.report import verdicts
from tests.report.browser import BROWSER, DRIVER, chromium


class Page:
    def __init__(self, browser, path):
        self.browser, self.path = browser, path

    def open(self, html):
        self.path.write_text(html, encoding="utf-8")
        self.browser.get(self.path.as_uri())

    def show(self, verdict):
        self.open(verdicts.page(verdict))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector
        )

    def awaited(self, selector):
        """A case is filled just after it opens."""
        return WebDriverWait(self.browser, 60, 0.02).until(lambda _: self.texts(selector))

    def shows(self, selector, texts):
        """Waits for a page that is being loaded or drawn again, until its script too has run."""

        def is_shown(browser):
            return self.texts(selector) == texts and browser.execute_script("return document.readyState") == "complete"

        WebDriverWait(self.browser, 60, 0.02, [WebDriverException]).until(is_shown)

    def back(self):
        """Waits until the step is taken. Within one page the driver does not, so two steps could count as one."""
        url = self.browser.current_url
        self.browser.back()
        WebDriverWait(self.browser, 60, 0.02).until(lambda browser: browser.current_url != url)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def emulate(self, width=1200, scheme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)


@pytest.fixture(scope="session")
def browser():
    if not (BROWSER and DRIVER):
        pytest.skip("needs chromium and chromedriver")
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, tmp_path):
    page = Page(browser, tmp_path / "report.html")
    page.emulate()
    yield page
    assert browser.get_log("browser") == []  # no error of the script's, and nothing that the policy refused
