"""Secrets reach nothing that is stored, shown or judged, and hiding them changes no grade."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.clients.secrets import Scrubber
from tests.support.workspace import app, numbered

SECRET = "q7Zx-made-up-81Lm2Vw9Tt4"
ECHO = app("'right ' + os.environ['SHOP_API_KEY']")
SHAPES = [
    "sk-" + "made0up1" * 4,
    "sk-proj-" + "made_up-1" * 8,
    "sk-ant-api03-" + "made-up1" * 10,
    "AIza" + "made0up" * 5,
    "AKIA" + "MADE0UP1" * 2,
    "gsk_" + "made0up1" * 6,
    "hf_" + "madeupxy" * 4,
    "ghp_" + "made0up1x" * 4,
]


def everything_written(workspace):
    files = [*workspace.folder.glob(".evalfence/*"), *workspace.folder.glob("*.json"), *workspace.folder.glob("*.md")]
    return b"".join(file.read_bytes() for file in files if file.is_file()).decode(errors="replace")


@pytest.fixture
def leaking(workspace, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    workspace.cases(numbered(6))
    workspace.write("app.py", ECHO)
    return workspace


class TestWhatIsASecret:
    @pytest.mark.parametrize(
        ("name", "value"),
        [
            ("PARTITION_KEY", "customer_id"),
            ("SORT_KEY", "createdAtTimestamp"),
            ("CACHE_KEY", "orders:by-region:v2"),
            ("S3_KEY", "exports/2024/invoices.csv"),
            ("OPENAI_BASE_URL", "https://shop.example/openai/deployments/gpt-4o-mini-2024-07-18"),
            ("NOTE", "risk-assessment-for-the-third-quarter and sk-learn-is-a-library-for-learning"),
        ],
    )
    def test_an_ordinary_value_is_none(self, name, value):
        assert Scrubber({name: value}).text(value) == value

    @pytest.mark.parametrize(
        ("name", "value"),
        [("STRIPE_KEY", "8f3a1c9e77b2d405"), ("API_KEY", "my-own-words"), ("SECRET_KEY", "change_me")],
    )
    def test_a_key_is_one(self, name, value):
        assert Scrubber({name: value}).text(f"({value})") == "(***)"

    @given(st.sampled_from(SHAPES), st.sampled_from(["", "key=", "Bearer ", '"', "a\\n", "Bearer%20", "鍵"]))
    def test_a_providers_key_is_known_by_its_shape(self, key, before):
        assert Scrubber({}).text(f"{before}{key}.") == f"{before}***."

    def test_what_the_config_sends_is_one_though_it_reads_as_words(self):
        assert Scrubber({"DOOR": "open-sesame-42"}, ["DOOR"]).text("(open-sesame-42)") == "(***)"

    @pytest.mark.parametrize("host", ["staging.shop.example", "localhost:8000", "127.0.0.1"])
    def test_a_host_that_the_config_names_is_none(self, host):
        assert Scrubber({"HOST": host}, ["HOST"]).text(host) == host

    def test_a_token_in_a_url_is_one_and_the_host_is_not(self):
        url = "https://hooks.example/services/tok3n9Xy1/run?sig=a1b2c3d4e5"
        assert Scrubber({"HOOK_URL": url}, ["HOOK_URL"]).text(url) == "https://hooks.example/services/***/run?sig=***"

    @pytest.mark.parametrize("file", [".env", ".env.local", "services/api/.env"])
    @pytest.mark.parametrize(
        "line", ["SHOP_TOKEN={}\n", '\ufeffexport SHOP_TOKEN="{}" # ours\r\n', "no sense\nDB_PASSWORD='{}'"]
    )
    def test_a_key_in_a_dotenv_file_is_one(self, workspace, file, line):
        workspace.cases(numbered(2))
        workspace.configure()
        workspace.write(file, line.format(SECRET))
        workspace.write("app.py", app(f"open({file!r}).read() if inputs['n'] else 'right'"))
        workspace.record()
        assert "***" in workspace.read("baseline.json")
        assert SECRET not in everything_written(workspace)


class TestGrades:
    def test_graders_see_the_real_output_in_a_run_and_in_every_later_check(self, leaking):
        leaking.configure(
            target={"python": "app.py:answer", "watch": ["app.py"]}, graders=[{"type": "regex", "pattern": "q7Zx"}]
        )
        leaking.record()
        leaking.record()  # where a cache could answer
        assert leaking.check()["overall"]["candidate"] == 1
        leaking.write("app.py", ECHO + "# a comment\n")
        overall = leaking.check("--out", "next.json")["overall"]
        assert (overall["baseline"], overall["candidate"]) == (1, 1)
        assert SECRET not in everything_written(leaking)

    def test_a_new_grader_finds_a_leak_that_the_stored_outputs_no_longer_show(self, leaking):
        target = {"python": "app.py:answer", "watch": ["app.py"]}
        leaking.configure(target=target, graders=[{"type": "contains"}])
        leaking.record()
        leaking.configure(
            target=target, graders=[{"type": "contains"}, {"type": "regex", "pattern": "q7Zx", "negate": True}]
        )
        assert leaking.check()["overall"]["candidate"] == 0
        assert "turns on a secret" in leaking.read("comment.md")

    def test_a_reason_that_is_cut_short_holds_no_part_of_a_secret(self, leaking):
        leaking.configure()
        leaking.write(
            "app.py", app("'x' * (20 * inputs['n'] + 5) + os.environ['SHOP_API_KEY'] if inputs['n'] else 'right'")
        )
        leaking.record()
        assert SECRET[:4] not in everything_written(leaking)

    def test_a_made_up_key_in_a_case_stays(self, workspace):
        workspace.cases([{"text": SHAPES[0], "expected": SHAPES[0]}])
        workspace.configure()
        workspace.write("app.py", app("inputs['text']"))
        trial = workspace.record()["cases"][0]["trials"][0]
        assert (trial["score"], trial["output"]["value"]) == (1, SHAPES[0])

    def test_a_judge_is_told_of_a_secret_and_not_sent_it(self, leaking, model):
        asked = []

        def judge(request):
            asked.append(str(request))
            return json.dumps({"reasoning": "Fine.", "verdict": "pass"})

        model.reply = judge
        leaking.write("judge.yaml", f"model: openai/m\nbase_url: {model.url}\nrubric: It is polite.\n")
        leaking.configure(graders=[{"type": "judge", "judge": "judge.yaml", "trust": "unchecked"}])
        leaking.record()
        assert "hidden from the judge" in asked[0]
        assert SECRET not in "".join(asked)
