"""The HTML report in headless Chromium."""

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

from evalfence.pipeline.findings import SuiteWarning
from evalfence.records.trials import Grade
from evalfence.report.render import experiment_reports
from evalfence.report.views.verdict import Setting
from tests.calibration.conftest import Bench
from tests.report import verdicts
from tests.report.browser import BROWSER, DRIVER, chromium

pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and chromedriver")
MARKUP = '</script><script>document.title="ran"</script><!-- <img src=x onerror="document.title=`ran`"> &amp; <b>'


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
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: self.texts(selector))

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def emulate(self, width=1200, scheme="light"):
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        media = {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", media)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, tmp_path):
    page = Page(browser, tmp_path / "report.html")
    page.emulate()
    yield page
    assert browser.get_log("browser") == []  # no error of the script's, and nothing that the policy refused


@pytest.mark.parametrize("make", [*verdicts.MAIN, verdicts.many_categories])
def test_the_verdict_comes_first_and_fits_a_phone(page, make):
    page.emulate(width=360)
    page.show(verdict := make())
    assert page.texts("main > :first-child .reason") == [verdict.reasons[0].replace("`", "")]
    assert page.browser.execute_script("return document.documentElement.scrollWidth") <= 360


def test_markup_in_any_text_stays_text(page):
    before, after = (
        [verdicts.entry(n, MARKUP * (n % 2) + "x", [it] * 3, "a") for n in range(8)] for it in ("a", MARKUP)
    )
    for entry in (*before, *after):
        entry.case.id, entry.case.inputs = MARKUP + entry.case.id, {"text": MARKUP + entry.case.id}
    verdict = verdicts.gated(before, after)
    verdict.suite = MARKUP
    verdict.findings = [*verdict.deciding(), SuiteWarning(detail=MARKUP)]

    page.show(verdict)

    assert page.awaited(".sides pre") == ["a", MARKUP]
    assert page.browser.title.startswith("Blocked: </script>")
    assert (len(page.texts("script")), page.texts("img")) == (2, [])
    page.find("[data-category^='<']").click()
    assert len(page.texts(".case")) == 4


def test_the_policy_refuses_any_request(page):
    page.show(verdicts.allow())
    attempt = "fetch('data:,x').then(() => arguments[0]('fetched'), () => arguments[0]('refused'))"
    assert page.browser.execute_async_script(attempt) == "refused"
    assert "Content Security Policy" in str(page.browser.get_log("browser"))


def test_a_change_is_drawn_outside_its_margin_only_where_it_blocks(page):
    page.show(verdicts.block())
    rows = page.browser.find_elements("css selector", "#scores tbody tr")
    dots, bands = ([row.find_element("css selector", part).rect for row in rows] for part in ("circle", ".margin"))
    outside = [dot["x"] + dot["width"] < band["x"] for dot, band in zip(dots, bands, strict=True)]
    assert outside == [True, True, False, False, False]
    assert page.texts("#history .point title")[-2:] == [
        "2026-03-18 4f2a9c1: 95% on 40 cases",
        "2026-03-20 b81e0d3: 77.5% on 40 cases",
    ]
    assert "100% → 20%" in page.texts("#labels td")


def test_cases_are_searched_and_opened_by_keyboard(page):
    page.show(verdicts.block())
    page.press("/", "GOT billing")
    assert page.texts(".case .kind") == ["broke"] * 8
    page.press(Keys.TAB, Keys.TAB, "j", "j", "j", "k", Keys.ENTER)
    assert page.awaited(".case:nth-child(2) pre") == ["refund", "billing"]
    page.press("/", " nowhere")
    assert page.texts("#shown") == ["No case matches."]


def test_cases_are_filtered_by_kind_and_category(page):
    page.show(verdicts.block())
    Select(page.find("#category")).select_by_visible_text("login")
    assert len(page.texts(".case")) == 10
    page.find("#kinds [value=fixed]").click()
    assert page.texts(".case .name") == ["t7"]


def test_only_the_changed_words_are_marked(page):
    page.show(verdicts.long_outputs())
    page.press("j", "j", Keys.ENTER)
    page.awaited(".case:nth-child(2) pre")
    assert (page.texts("del"), page.texts("ins")) == (["5", "30"], ["500", "14"])


def test_every_trial_is_shown_with_the_judges_reasoning(page):
    verdict = verdicts.judged("unchecked", [[1, 0, 1]])
    verdict.candidate.cases[0].trials[1].grades = (Grade("tone", 0, "It is curt."),)
    page.show(verdict)
    failed, passed = page.awaited(".trial")
    assert all(part in failed for part in ("Trial 2", "tone: fail", "It is curt."))
    assert all(part in passed for part in ("Trials 1, 3", "tone: pass", "It reads as polite."))


def test_many_cases_are_paged_and_all_searched(page):
    page.show(verdicts.first(verdicts.run(verdicts.tickets(set(), 10_000))))
    page.find("#next").click()
    assert (len(page.texts(".case")), page.texts("#shown")) == (50, ["51 to 100 of 10,000"])
    page.press("/", "t9999")
    assert page.texts(".case .name") == ["t9999"]


def test_it_follows_a_dark_setting(page):
    page.show(verdicts.allow())
    light = page.find("body").value_of_css_property("background-color")
    page.emulate(scheme="dark")
    assert page.find("body").value_of_css_property("background-color") != light


def test_an_experiment_plots_cost_against_score_and_lists_each_variants_cases(page):
    page.open(experiment_reports(verdicts.experiment(), Setting())["html"]())
    baseline, mini, nano = (dot.rect for dot in page.browser.find_elements("css selector", "#costs circle"))
    assert nano["x"] < mini["x"] < baseline["x"]
    assert nano["y"] > mini["y"] > baseline["y"]
    Select(page.find("#variant")).select_by_visible_text("openai/nano")
    assert page.texts(".case .kind").count("broke") == 14


def test_a_calibration_shows_its_confusion_grid_and_disagreements(page, workspace, model):
    bench = Bench(workspace, model)
    bench.labels(bench.rows("dev", tp=18, fp=3, fn=1, tn=20, question=MARKUP) + bench.rows("test", tp=19, tn=21))
    bench.result("--html", "r.html")
    page.open(workspace.read("r.html"))
    assert page.texts("#confusion [class^=heat]") == ["18", "1", "3", "20"]
    assert (len(page.texts(".case")), page.texts("img, script")) == (4, [])
    assert MARKUP in "".join(page.texts("dd"))

    bench.result("--test")
    bench.result("--recheck", "--html", "r.html")
    page.open(workspace.read("r.html"))
    assert page.texts("h1") == ["The judge tone.yaml is steady"]
