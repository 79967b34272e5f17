import pytest

from evalfence.github.comments import StickyComment
from evalfence.github.errors import MissingPermission


@pytest.fixture
def sticky(hub, pr, connect):
    return lambda key="suite", **token: StickyComment(connect(hub.token(**token)), pr.number, key)


@pytest.fixture
def texts(hub, pr):
    return lambda: [comment.body.partition("\n")[2] for comment in hub.comments(pr)]


def test_each_key_has_one_comment_that_is_edited_in_place(hub, sticky, texts):
    sticky().publish("first")
    sticky("other -->").publish("apart")
    hub.requests.clear()
    sticky().publish("second")
    assert texts() == ["second", "apart"]
    assert [request.method for request in hub.rest_requests] == ["GET", "PATCH"]


def test_the_comment_is_found_on_a_later_page_among_copies_of_its_marker(hub, pr, sticky):
    sticky().publish("first", order=1)
    body = hub.all_comments.popitem()[1].body
    decoys = [hub.comment(pr, body, by=author) for author in ["outsider", None] * 70]
    decoys.append(hub.comment(pr, f"> {body}", by="github-actions[bot]"))
    sticky().publish("second", order=2)
    sticky().publish("third", order=3)
    *others, ours = hub.comments(pr)
    assert others == decoys
    assert all(decoy.body.endswith("first") for decoy in decoys)
    assert ours.body.endswith("third")


def test_the_token_of_an_app_finds_its_own_comment(sticky, texts):
    sticky(login="gate[bot]").publish("first")
    sticky(login="gate[bot]").publish("second")
    assert texts() == ["second"]


def test_only_if_present_edits_but_never_creates(sticky, texts):
    sticky().publish("quiet", only_if_present=True)
    assert texts() == []
    sticky().publish("blocked")
    sticky().publish("quiet", only_if_present=True)
    assert texts() == ["quiet"]


@pytest.mark.parametrize("method", ["GET", "POST", "PATCH"])
@pytest.mark.parametrize(("kind", "after"), [(502, False), (502, True), ("drop", True), (429, False)])
def test_a_fault_at_any_step_leaves_one_comment_and_posts_no_second(hub, sticky, texts, method, kind, after):
    fault = hub.fail(method, "/comments", kind, after=after)
    sticky().publish("first")
    sticky().publish("second")
    assert (texts(), fault.hits) == (["second"], 1)
    assert sum(request.method == "POST" and bool(request.reply) for request in hub.requests) == 1


@pytest.mark.parametrize(("ours", "theirs"), [(1, 2), (2, 1)])
def test_a_race_to_create_leaves_one_comment_with_the_newer_text(hub, sticky, texts, ours, theirs):
    hub.before("POST", "/comments", lambda: sticky().publish(f"run {theirs}", order=theirs))
    sticky().publish(f"run {ours}", order=ours)
    assert texts() == ["run 2"]


def test_a_slow_old_run_leaves_the_newer_comment(sticky, texts):
    sticky().publish("new", order=10)
    sticky().publish("old", order=9)
    sticky().publish("old", order=11, is_current=lambda: False)
    assert texts() == ["new"]


def test_a_comment_deleted_just_before_the_edit_is_made_again(hub, sticky, texts):
    sticky().publish("first")
    hub.before("PATCH", "/comments", hub.all_comments.clear)
    sticky().publish("second")
    assert texts() == ["second"]


@pytest.mark.parametrize("character", ["x", "€", "\ud800"])
def test_long_text_is_cut_to_fit(hub, pr, sticky, character):
    sticky().publish(character * 100_000)
    assert 64_000 < len(hub.comments(pr)[0].body.encode()) <= 65_536


def test_a_read_only_token_is_told_the_permission(sticky):
    with pytest.raises(MissingPermission, match="`pull-requests: write`"):
        sticky(permissions={"pull-requests": "read"}).publish("text")
