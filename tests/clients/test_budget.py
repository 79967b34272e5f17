import pytest

from tests.support.model_server import STALL
from tests.support.workspace import numbered

CENT_A_CALL = {"price": {"input": 500, "output": 0}}


@pytest.fixture
def edited(workspace, model):
    model.reply = lambda body: "right"
    workspace.cases(numbered(40))
    workspace.prompted(model, "old {{ n }}", target=CENT_A_CALL)
    workspace.record()
    workspace.write("prompt.md", "new {{ n }}")
    model.requests.clear()
    return workspace


def test_a_cost_limit_ends_in_an_error_without_being_passed_and_the_run_can_go_on(edited, model):
    verdict = edited.check("--max-cost", "0.25")
    assert (verdict["verdict"], len(model.requests)) == ("error", 25)
    assert "cost limit of $0.25" in verdict["reasons"][0]
    assert (edited.check("--max-cost", "0.15")["verdict"], len(model.requests)) == ("allow", 40)


def test_a_cost_limit_stores_no_baseline_and_needs_a_known_cost(edited, model):
    assert edited.call("run", "--out", "new.json", "--max-cost", "0.5").code == 3
    assert not (edited.folder / "new.json").exists()
    edited.prompted(model, "newer {{ n }}")
    assert "cost is unknown" in edited.check("--max-cost", "9")["reasons"][0]


def test_the_base_and_the_change_share_one_limit(edited, model):
    edited.commit()
    edited.write("prompt.md", "newer {{ n }}")
    assert edited.verdict("check", "--max-cost", "0.5")["verdict"] == "error"
    assert len(model.requests) == 50


def test_a_time_limit_ends_in_an_error(edited, model):
    model.reply = lambda body: STALL if "new 7" in str(body) else "right"
    assert "time limit" in edited.check("--max-minutes", "0.005")["reasons"][0]


def planned(workspace, *arguments):
    done = workspace.call(*arguments, "--dry-run", "--json", "plan.json")
    assert (done.code, "no verdict" in done.printed) == (0, True)
    return workspace.json("plan.json")


def test_a_dry_run_counts_what_the_baseline_and_the_cache_do_not_have(edited, model):
    edited.prompted(model, "new {{ n }}", target={"price": {"input": 0, "output": 1000}})
    plan = planned(edited, "check", "--baseline", "baseline.json")
    assert (plan["calls"]["target"], plan["cost"]["target"], model.requests) == (40, pytest.approx(0.4), [])
    edited.check()
    assert planned(edited, "run")["calls"]["target"] == 80
    edited.write("prompt.md", "old {{ n }}")
    assert planned(edited, "check", "--baseline", "baseline.json", "--no-cache")["calls"]["target"] == 40
    edited.drop_cache()
    assert planned(edited, "check", "--baseline", "baseline.json")["calls"]["target"] == 0


def test_a_dry_run_counts_the_base_and_the_judge_and_leaves_an_unknown_cost_unknown(edited, model):
    edited.write("tone.yaml", f"model: openai/j\nbase_url: {model.url}\nrubric: Polite?")
    edited.prompted(model, "a {{ n }}", graders=[{"type": "judge", "judge": "tone.yaml", "trust": "unchecked"}])
    edited.commit()
    edited.write("prompt.md", "b {{ n }}")
    plan = planned(edited, "check")
    assert (plan["calls"], plan["cost"]["target"], model.requests) == ({"target": 80, "judge": 80}, None, [])
