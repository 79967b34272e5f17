"""The HTML report in headless Chromium."""

from itertools import pairwise

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from evalfence.pipeline.findings import SuiteWarning
from evalfence.records.trials import Grade
from evalfence.report.render import experiment_reports
from evalfence.report.suites import suites_reports
from evalfence.report.views.verdict import Setting, View
from tests.calibration.conftest import Bench
from tests.report import agents, verdicts

MARKUP = '</script><script>document.title="ran"</script><!-- <img src=x onerror="document.title=`ran`"> &amp; <b>'


@pytest.mark.parametrize("make", [verdicts.early_error, verdicts.first_run, verdicts.long_outputs, agents.block])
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


def test_markup_in_a_conversation_or_a_tool_call_stays_text(page):
    page.show(agents.saying(MARKUP))
    assert page.texts(".turn.user") == [MARKUP]
    assert all(MARKUP in "".join(page.texts(part)) for part in ("dt", ".comparison.whole", "#reasons"))
    assert (len(page.texts("script")), page.texts("img")) == (2, [])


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


def test_it_follows_a_dark_setting(page):
    page.show(verdicts.early_error())
    light = page.find("body").value_of_css_property("background-color")
    page.emulate(scheme="dark")
    assert page.find("body").value_of_css_property("background-color") != light


def test_cases_are_searched_and_opened_by_keyboard(page):
    page.show(verdicts.block())
    page.press("/", "GOT billing")
    assert page.texts(".case .kind") == ["broke"] * 8
    page.press(Keys.TAB, Keys.TAB, "j", "j", "j", "k", Keys.ENTER)
    assert page.awaited(".case:nth-child(2) .changed pre") == ["refund", "billing"]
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
    page.show(verdicts.first(verdicts.run(verdicts.tickets(set(), 120))))
    page.find("#next").click()
    assert (len(page.texts(".case")), page.texts("#shown")) == (50, ["51 to 100 of 120"])
    page.press("/", "t119")
    assert page.texts(".case .name") == ["t119"]


def test_an_agents_case_shows_the_conversation_and_the_changed_argument_in_view(page):
    page.show(agents.block())
    assert page.awaited(".turn.user")[-1] == "Please refund order A-0. It came broken."
    assert (page.texts("del"), page.texts("ins")) == (["49.9"], ["499.0"])
    old, new = page.find("del").rect, page.find("ins").rect
    assert old["y"] == new["y"]
    assert old["x"] < new["x"]
    assert page.texts("#reasons b") == ["4 cases failed for the same reason: "]
    assert page.texts(".versions .tag") == ["3/3"] * 4 + ["0/3"]
    page.find("#kinds [value=added]").click()
    assert page.texts(".case .name") == [f"{agents.PREFIX}24"]
    assert page.texts("#reasons b") == []


def test_each_history_ends_at_the_score_in_the_table(page):
    page.show(agents.block())  # its added case fails, and counts in no score
    assert page.texts("#history .point title")[-1].endswith("79.2% on 24 cases")
    assert page.texts("#category-history tbody tr:first-child title")[-1].endswith("37.5% on 8 cases")
    assert "79.2%" in page.find("#scores .overall").text


def test_the_url_holds_the_case_and_the_filters_through_a_reload_and_back(page):
    page.show(verdicts.block())
    page.find("[data-category=refund]").click()
    page.find("#kinds [value=broke]").click()
    page.press("/", "ticket 2")
    page.find(".case:nth-child(2) summary").click()
    assert page.browser.current_url.endswith("#category=refund&kind=broke&search=ticket+2&case=t21")

    page.browser.refresh()
    assert page.texts(".case[open] .name") == ["t21"]
    assert page.find("#search").get_property("value") == "ticket 2"

    page.back()
    page.back()
    page.shows("#kinds [aria-pressed=true]", ["Broke 8"])
    assert page.find("#search").get_property("value") == ""
    page.back()
    page.back()
    page.shows("#shown", ["1 to 40 of 40"])


def test_a_link_finds_its_case_on_a_later_page_or_says_that_it_is_missing(page):
    page.show(verdicts.first(verdicts.run(verdicts.tickets(set(), 200))))
    page.browser.get(f"{page.path.as_uri()}#case=t170")
    page.shows(".case[open] .name", ["t170"])
    page.browser.get(f"{page.path.as_uri()}#case=gone&page=99&variant=x")
    page.shows("#shown", ["151 to 200 of 200 The case gone is not in this list."])


def test_back_shows_each_variants_cases_under_its_own_name(page):
    def shown():
        return Select(page.find("#variant")).first_selected_option.text, page.texts(".case .kind").count("broke")

    page.open(experiment_reports(verdicts.experiment(), Setting())["html"]())
    Select(page.find("#variant")).select_by_visible_text("openai/nano")
    page.browser.get("about:blank")
    page.back()
    page.shows("#kinds [value=broke] b", ["14"])
    assert shown() == ("openai/nano", 14)
    page.back()
    page.shows("#kinds [value=broke] b", ["1"])
    assert shown() == ("openai/mini", 1)


def test_a_category_leads_to_the_cases_of_its_own_suite(page):
    agent = agents.block()
    agent.suite = "agent"
    page.open(suites_reports([View(agent), View(verdicts.allow())])["html"]())
    page.find("[data-variant=support] [data-category=billing]").click()
    assert page.texts(".case .name")[0] == "t4"


@pytest.mark.parametrize("width", [1280, 390])
def test_an_experiments_choice_stands_clear_in_the_plot_and_leads_a_table_that_fits(page, width):
    page.emulate(width)
    page.open(experiment_reports(agents.experiment(), Setting())["html"]())
    dots = page.browser.find_elements("css selector", "#costs circle:not(.ring)")
    lefts = sorted(dot.rect["x"] for dot in dots)
    assert min(right - left for left, right in pairwise(lefts)) > dots[0].rect["width"]
    assert page.texts("#costs .point:has(.ring) title")[0].startswith("openai/mini")
    assert page.texts("#variants tbody tr:first-child.chosen a")[0].startswith("openai/mini")
    assert "the model does not exist" in page.find("main").text
    overflowing = "return [...document.querySelectorAll('.scroll')].filter(it => it.scrollWidth > it.clientWidth)"
    assert page.browser.execute_script(overflowing) == []


def test_a_calibration_shows_its_confusion_grid_and_disagreements(page, workspace, model):
    bench = Bench(workspace, model)
    bench.labels(bench.rows("dev", tp=18, fp=3, fn=1, tn=20, question=MARKUP) + bench.rows("test", tp=19, tn=21))
    bench.result("--html", "r.html")
    page.open(workspace.read("r.html"))
    assert page.texts("#confusion [class^=heat]") == ["18", "1", "3", "20"]
    assert (len(page.texts(".case")), page.texts("img, script")) == (4, [])
    assert MARKUP in "".join(page.texts("dd"))
    assert all("Judge: I read row-dev" in summary for summary in page.texts(".case > summary"))
    page.find("#confusion tbody tr:last-child a").click()
    assert len(page.texts(":target .case")) == 3

    bench.result("--test")
    bench.result("--recheck", "--html", "r.html")
    page.open(workspace.read("r.html"))
    assert page.texts("h1") == ["The judge tone.yaml is steady"]
