"""A secret reaches no comment, summary, annotation, log, artifact or cache, and hiding it changes no verdict."""

from evalfence.errors import ConfigError
from evalfence.github.action.failures import findings_of, log_crash
from tests.github.action.test_text import everything_kept
from tests.support.action import act, propose
from tests.support.workspace import app, config, jsonl, numbered

TOKEN = "q7Zx81Lm2Vw9Tt4"
SHAPED = "sk-proj-" + "made0up1" * 6


def checked(hub, main, change, secrets, dotenv=""):
    """Records main, and gates the change. Returns the second step, its comment, and all that either left behind."""
    kept = []

    def run(job):
        (job.workspace / ".env").write_text(dotenv)
        step = act(job, secrets=secrets)
        kept.extend(everything_kept(hub, job, step))
        return step

    hub.commit("main", {"evalfence.yaml": config(), "cases.jsonl": jsonl(numbered(6)), ".gitignore": ".env\n"} | main)
    recording = run(hub.job("push", "main"))
    assert recording.exit_code == 0, recording.log
    pr = propose(hub, change)
    step = run(hub.job("pull_request", pr))
    return step, hub.comments(pr)[0].body, "\n".join(kept)


def test_a_key_from_a_dotenv_file_and_one_known_only_by_its_shape(hub):
    leak = f"open('.env').read() + {SHAPED[:9]!r} + {SHAPED[9:]!r}"
    change = {"app.py": app(f"({leak}) if inputs['n'] % 2 else {{}}[{leak}]")}
    step, comment, kept = checked(hub, {"app.py": app("'right'")}, change, {}, f"SHOP_KEY={TOKEN}\n")
    assert step.exit_code == 1, step.log
    assert "::error title=Case" in step.log
    assert "SHOP_KEY=***" in comment
    assert TOKEN not in kept
    assert SHAPED not in kept


def test_a_token_in_the_path_of_a_url(hub, model):
    model.reply = lambda body: (404, f"Cannot POST {body.path}") if "broken" in body else (200, "right")
    target = {"http": "${HOOK_URL}"}
    change = {"evalfence.yaml": config(target=target | {"body": {"broken": "{{ n }}"}})}
    secrets = {"HOOK_URL": f"{model.url}/hooks/{TOKEN}"}
    step, comment, kept = checked(hub, {"evalfence.yaml": config(target=target)}, change, secrets)
    assert step.exit_code != 0
    assert "/hooks/***" in comment
    assert TOKEN not in kept


def test_neither_a_secret_nor_an_ordinary_variable_changes_a_grade(hub):
    source = app("os.environ['PARTITION_KEY'] + ' ' + os.environ['SHOP_TOKEN']")
    main = {"app.py": source, "evalfence.yaml": config(graders=[{"type": "regex", "pattern": r"customer_id q\w{14}"}])}
    secrets = {"PARTITION_KEY": "customer_id", "SHOP_TOKEN": TOKEN}
    step, comment, kept = checked(hub, main, {"app.py": source + "# a comment\n"}, secrets)
    assert step.exit_code == 0, step.log
    assert "100%" in comment
    assert "customer_id ***" in kept
    assert TOKEN not in kept


def test_an_error_of_the_action_itself_holds_no_key_from_a_dotenv_file(workspace, capsys):
    workspace.write(".env", "SHOP_API_KEY=open-sesame-42\n")
    env = {"GITHUB_WORKSPACE": str(workspace.folder)}
    error = ConfigError("bad key open-sesame-42")
    assert [finding.text() for finding in findings_of(error, env)] == ["bad key ***"]
    log_crash(error, env)
    assert "bad key ***" in capsys.readouterr().out
