"""Crashes always show, and a gate that could not see a regression does not allow."""

import pytest

from tests.gate.test_lone_breaks import codes
from tests.support.workspace import app, config, jsonl, numbered


def crashing(count, wrong=()):
    return app(
        f"os.environ['ABSENT'] if inputs['n'] < {count} else 'wrong' if inputs['n'] in {list(wrong)} else 'right'"
    )


def against_base(workspace, before, after, *arguments, cases=20, **settings):
    workspace.cases(numbered(cases))
    workspace.configure(**settings)
    workspace.write("app.py", before)
    workspace.commit()
    workspace.write("app.py", after + "# changed\n")
    return workspace.verdict("check", "--base", "main", *arguments)


@pytest.mark.parametrize(
    ("crashed", "cases", "expected"), [(1, 3, "allow"), (4, 20, "allow"), (5, 20, "error"), (20, 20, "error")]
)
def test_crashes_on_both_sides_blind_the_gate_beyond_a_fifth(workspace, crashed, cases, expected):
    verdict = against_base(workspace, crashing(crashed), crashing(crashed), cases=cases)
    assert verdict["verdict"] == expected


def test_one_old_crash_shows_in_every_report_and_leaves_the_gate_working(workspace):
    against_base(workspace, crashing(1), crashing(1), "--html", "page.html", "--junit", "junit.xml")
    texts = [workspace.read(name) for name in ("verdict.json", "comment.md", "page.html", "junit.xml")]
    for text in [*texts, workspace.call("run").printed]:
        assert "1 of 20 cases crashed" in text
        assert "ABSENT" in text
    workspace.write("app.py", crashing(1, wrong=[5, 6, 7]))
    assert workspace.verdict("check", "--base", "main")["verdict"] == "block"


def test_quarantine_sets_known_crashes_aside(workspace):
    gate = {"quarantine": [f"c{n}" for n in range(6)]}
    assert against_base(workspace, crashing(6), crashing(6), gate=gate)["verdict"] == "allow"


@pytest.mark.parametrize(("source", "cause"), [(crashing(8), "ABSENT"), (app("'wrong'"), "exact: ")])
def test_a_blind_run_is_no_baseline(workspace, source, cause):
    assert against_base(workspace, source, source, "--out", "next.json")["verdict"] != "allow"
    assert workspace.verdict("check", "--baseline", "next.json")["verdict"] != "allow"
    done = workspace.call("run", "--out", "baseline.json")
    assert (done.code, cause in done.printed) == (3, True)
    assert not (workspace.folder / "baseline.json").exists()


def test_a_first_run_that_nothing_passes_is_not_allowed(workspace):
    workspace.write("app.py", app("'wrong'"))
    workspace.commit()
    workspace.write("cases.jsonl", jsonl(numbered(5)))
    workspace.write("evalfence.yaml", config())
    assert codes(workspace.verdict("check", "--base", "main"))[0] == "nothing-passes"


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        (crashing(16), crashing(0), "no-regression"),
        (app("'wrong'"), crashing(0, wrong=[1, 2]), "no-regression"),
        (crashing(16), crashing(0, wrong=[1, 2]), "baseline-crashed"),
        (crashing(2), crashing(0, wrong=[0, 1]), "no-regression"),
        (crashing(0), crashing(16), "cases-broke"),
    ],
)
def test_mending_or_breaking_a_suite_is_never_an_error(workspace, before, after, code):
    assert codes(against_base(workspace, before, after))[0] == code


def test_mended_crashes_do_not_make_up_for_broken_cases(workspace):
    verdict = against_base(workspace, crashing(4), crashing(0, wrong=range(10, 14)))
    assert (verdict["verdict"], verdict["overall"]["fixed"]) == ("block", 0)
    assert "The baseline crashed on 4 cases" in verdict["warnings"][0]


def recorded_outputs(workspace, wrong):
    rows = [{"id": f"c{n}", "output": f"{'no' if n in wrong else 'yes'} {n}"} for n in range(20)]
    workspace.write("outputs.jsonl", jsonl(rows))


def test_outputs_that_may_be_stale_are_named_in_the_verdict_and_a_shared_column_makes_no_copies(workspace):
    workspace.cases([{"id": f"c{n}", "language": "en", "expected": "yes"} for n in range(20)])
    workspace.configure(target={"outputs": "outputs.jsonl"}, graders=[{"type": "contains"}])
    recorded_outputs(workspace, [])
    workspace.record()
    assert "`outputs.jsonl` holds the same outputs as the baseline" in workspace.check()["reasons"][0]
    recorded_outputs(workspace, range(15))
    assert workspace.check()["verdict"] == "block"


def test_a_copy_that_is_fixed_does_not_make_up_for_a_break_under_max_broken(workspace):
    copies = [{"id": word, "n": 99, "graders": [{"type": "contains", "value": word}]} for word in ("tone", "tool")]
    workspace.cases(copies)
    workspace.configure(graders=[], gate={"max_broken": 0})
    workspace.write("app.py", app("'tone'"))
    workspace.record()
    workspace.write("app.py", app("'tool'"))
    assert "over-max-broken" in codes(workspace.check())
