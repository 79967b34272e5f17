import pytest

from tests.support.model_server import Answer, chat_reply, error, last_text
from tests.support.workspace import numbered


def answering(old=(), new=(), served="m"):
    def reply(body):
        version, n = last_text(body).split()
        return 200, chat_reply(served, Answer("wrong" if int(n) in {"old": old, "new": new}[version] else "right"))

    return reply


@pytest.fixture
def edited(workspace, model):
    model.reply = answering()
    workspace.cases(numbered(40))
    workspace.prompted(model, "old {{ n }}")
    workspace.record()
    workspace.write("prompt.md", "new {{ n }}")
    return workspace


def test_a_drop_that_the_baselines_own_requests_share_is_blamed_on_the_provider(edited, model):
    model.reply = answering(old=range(10), new=range(10), served="m-2")
    verdict = edited.check()
    assert (verdict["verdict"], verdict["overall"]["baseline"]) == ("allow", 0.75)
    assert "The provider has drifted" in verdict["warnings"][0]
    assert "provider switched from `m` to `m-2`" in verdict["warnings"][1]


def test_drift_does_not_excuse_what_the_change_broke_as_well(edited, model):
    model.reply = answering(old=range(20), new=range(28))
    verdict = edited.check()
    assert (verdict["verdict"], len(verdict["moved"])) == ("block", 8)
    assert "drifted" in verdict["warnings"][0]


@pytest.mark.parametrize(("old", "wanted"), [(range(10), "allow"), ((), "block")])
def test_drift_is_seen_on_one_grader_of_cases_that_already_failed(workspace, model, old, wanted):
    def rude_on_the_first_half(old, new):
        def reply(body):
            version, n = last_text(body).split()
            text = "polite " * (int(n) >= 20) + "true" * (int(n) not in {"old": old, "new": new}[version])
            return 200, chat_reply("m", Answer(text or "no"))

        return reply

    graders = [{"type": "contains", "value": word, "name": word} for word in ("polite", "true")]
    model.reply = rude_on_the_first_half((), ())
    workspace.cases(numbered(40))
    workspace.prompted(model, "old {{ n }}", graders=graders)
    workspace.record()
    workspace.write("prompt.md", "new {{ n }}")
    model.reply = rude_on_the_first_half(old, range(10))
    assert workspace.check()["verdict"] == wanted


def test_without_drift_the_replay_is_a_small_sample(edited, model):
    model.reply = answering(new=range(20))
    verdict = edited.check()
    assert (verdict["verdict"], verdict["calls"]["target"], verdict["warnings"]) == ("block", 40 + 2 * 20 + 12, [])


def test_a_retired_baseline_model_leaves_the_block_standing(edited, model):
    edited.prompted(model, "new {{ n }}", target={"model": "openai/next"})
    model.reply = lambda body: error(404, "model_not_found") if body["model"] == "m" else answering(new=range(9))(body)
    verdict = edited.check()
    assert verdict["verdict"] == "block"
    assert "could not be ruled out" in verdict["warnings"][0]
