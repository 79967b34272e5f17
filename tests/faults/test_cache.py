import random

import pytest

from evalfence.runner.cache import LIFETIME_SECONDS
from tests.faults.suite import BAD, CACHE, CASES, CHECK, answer, cached, scores, sql, write_suite


def calls(suite):
    verdict = suite.check()
    assert (verdict["verdict"], verdict["overall"]["candidate"]) == ("allow", 1)
    return sum(verdict["calls"].values())


@pytest.fixture
def warm(suite):
    assert calls(suite) == 2 * CASES
    return suite


def rewrite(suite, change):
    suite.write(CACHE, change((suite.folder / CACHE).read_bytes()))


@pytest.mark.parametrize(
    "change",
    [
        lambda content: b"garbage" * 999,
        lambda content: content[: len(content) // 2],
        lambda content: content.replace(b"right", b"wight"),
        lambda content: content.replace(b'"score":1', b'"score":0'),
        lambda content: content.replace(b"value BLOB", b"other BLOB"),
        lambda content: content.replace(b"CREATE TABLE", b"CREATE \xffABLE"),
        lambda content: content[:18] + b"\x09" + content[19:],  # which SQLite takes for read-only
    ],
    ids=["garbage", "cut off", "an answer", "a judgement", "schema", "schema text", "version"],
)
def test_damage_costs_calls_once_and_changes_no_answer(warm, change):
    rewrite(warm, change)
    assert calls(warm) > 0
    assert calls(warm) == 0


def test_flipped_bits_change_no_answer(warm):
    chance, whole = random.Random(0), (warm.folder / CACHE).read_bytes()
    used = [place for place, byte in enumerate(whole) if byte]
    for _ in range(15):
        content = bytearray(whole)
        for place in chance.sample(used, 20):
            content[place] ^= 1 << chance.randrange(8)
        warm.write(CACHE, bytes(content))
        assert calls(warm) <= 2 * CASES


def test_old_answers_expire(warm):
    sql(warm, "UPDATE answers SET saved = saved - ?", LIFETIME_SECONDS + 1)
    assert calls(warm) == 2 * CASES


def test_processes_can_share_a_new_cache(suite):
    processes = [suite.spawn("run", "--out", "baseline.json") for _ in range(4)]
    printed = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, printed
    assert scores(suite.json("baseline.json")) == {1}
    assert cached(suite) == 4 * CASES
    assert calls(suite) == 0


def test_a_look_for_drift_is_never_answered_from_the_cache(suite, model):
    def spared(body):
        return body["messages"][-1]["content"].endswith("1")

    suite.record()
    model.reply = lambda body: answer(body) if spared(body) else answer(body).replace("right", "drifted")
    write_suite(suite, model, "Reworded")
    verdict = suite.check()
    assert verdict["verdict"] != "block"
    assert "provider has drifted" in suite.read("comment.md")


@pytest.mark.parametrize("how", ["in place", "behind a link"])
def test_a_committed_cache_is_not_trusted(suite, model, how, caplog):
    write_suite(suite, model, BAD)
    model.reply = lambda body: answer(body).replace("rude", "kind")
    suite.commit()
    assert calls(suite) > 0
    model.reply = answer
    assert calls(suite) == 0
    if how == "behind a link":
        (suite.folder / ".evalfence").rename(suite.folder / "forged")
        (suite.folder / ".evalfence").symlink_to("forged")
    suite.git("add", "--force", ".")
    assert suite.call(*CHECK).code == 1
    assert "is not used" in caplog.text
