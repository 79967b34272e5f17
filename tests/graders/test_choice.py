"""`choice` reads the option that a reply picks."""

from string import ascii_uppercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.graders.chosen import chosen_option
from tests.support.workspace import app

PICKS_B = [
    *("B", "b", "B.", "(B)", "[B]", "**B**", "_B_", "`B`", '"B"', "\uff22", "Option B", "### B", "B) 12/14/1937"),
    *("(b) a van", "B. A van carries more.", "B: a van", "B - a van", "B, because a van carries more", "B\n\nA van."),
    *("Answer: **B**", "**Answer:** B", "**Answer**: b", "ANSWER: $B$", "Answer: (B)", "Answer:\n\nB", "Answer:B"),
    *(r"$\boxed{B}$", r"\boxed{\text{(B)}}", r"Answer: \(\textbf{B}\)", "<answer>B</answer>", '{"Answer": "(B)"}'),
    *("Answer: <b>B</b>", "答案是B。", "答案\uff1aB", "The correct option is B as it fits.", "I'd go with B."),
    "Answer: B\nWhy this answer: a van carries more.",
    "Answer: B\r\nWhy this answer: A van carries more.",
    "The answer is A. Wait, no. Final answer: B",
    "(A) is a day off. So the answer is (B).",
    "The answer is B, and C is a day off.",
    "The answer is B, not C.",
    "Answer: B. A common wrong answer is C.",
    "A) too small\nB) fits\nC) too dear\n\nThe answer is option B.",
    "A) too small\nB) fits\nC) too dear\n\n**B**",
    "A is too small, so B is correct.",
    "Answer: I think it is B.",
    "It is not (A). It must be (B).",
    "Therefore, B.",
    "The answer is probably B",
    "## Answer\n\nB\n\nBecause of (A).",
    "B) Paris\n\nExplanation:\nA) London is in England\nC) Rome is in Italy",
    "Answer: B. If the answer is A, the van is too small.",
]
PICKS_NONE = [
    *("", "I cannot tell.", "A van carries more.", "Vitamin B helps.", "Answer: Both", "Answer: a van", "e.g. a van"),
    *("Answer: B or C", "Answer: (B) and (C)", "Answer: B, C", "Answer: B/C", "B or C", "A\nB\nC", "Answer: B-52"),
    *("The answer is not B.", "It is not (B).", "(B) is wrong.", "Is it (B)?", "A) one\nB) two", "(A) or (B)"),
    *("Answer: B is wrong", "I do not think the answer is B.", "Answer choices: A) x B) y", "Answer: (A)(B)"),
    *("Answer: C++", "Answer: A and B are both wrong", "A) one\n\nB) two"),
    *("Answer: B, or maybe C", "Answer: I don't know", "I doubt that we can rule out option B.", "B12"),
]
SENTIMENTS = ["positive", "negative", "very positive", "not_sure"]


@pytest.mark.parametrize("reply", PICKS_B)
def test_a_letter_is_read_as_models_write_it(reply):
    assert chosen_option(reply, ascii_uppercase, are_all=True) == "B"


@pytest.mark.parametrize("reply", PICKS_NONE)
def test_a_reply_that_picks_none_or_several_has_no_choice(reply):
    assert chosen_option(reply, ascii_uppercase, are_all=True) is None


@given(st.sampled_from(ascii_uppercase), st.sampled_from(ascii_uppercase), st.sampled_from(["{}", "({})", "**{}**"]))
def test_the_last_stated_answer_counts_whichever_letter_it_is(first, last, form):
    reply = f"I think the answer is {form.format(first)}. A second look: the answer is {form.format(last)}."
    assert chosen_option(reply, ascii_uppercase, are_all=True) == last


@pytest.mark.parametrize(
    ("reply", "options", "chosen"),
    [
        ("**Positive**", SENTIMENTS, "positive"),
        ("Sentiment: very positive.", SENTIMENTS, "very positive"),
        ("Not sure", SENTIMENTS, "not_sure"),
        ("This is a negative review.", SENTIMENTS, "negative"),
        ("Negative. The only positive word is ironic.", SENTIMENTS, "negative"),
        ("It is not positive.", SENTIMENTS, None),
        ("It is non-negative.", SENTIMENTS, None),
        ("positive or negative", SENTIMENTS, None),
        ("It has positive and negative parts.", SENTIMENTS, None),
        ("No, it is late.", ["yes", "no"], "no"),
        ("I have no idea.", ["yes", "no"], None),
        ("Answer: 2.", ["1", "2"], "2"),
        ("Answer: 2.5", ["1", "2"], None),
        ("It is C#.", ["C", "C#", "C++"], "C#"),
    ],
)
def test_a_label_is_read_among_its_options(reply, options, chosen):
    assert chosen_option(reply, options, are_all=True) == chosen


def test_the_grader(grade_all):
    choice = {"type": "choice"}
    examples = [
        (choice, "Answer: **B**", "(B)", 1),
        (choice, "Answer: C", ["B", "C"], 1),
        (choice, "(B) is close, but the answer is (C).", "B", 0),
        (choice | {"negate": True}, "No idea.", "B", 0),
        (choice, "The sentiment is **positive**.", "positive", 1),
        (choice, "Answer: positive. No, the final answer is negative.", "positive", 0),
        (choice, "Positive or negative.", "positive", 0),
        (choice, "True.", True, 1),
        (choice | {"options": [1, 2, 3]}, "Option 2", 2, 1),
        (choice | {"field": "pick"}, {"pick": "b", "why": "The answer is A."}, "B", 1),
    ]
    grades = grade_all([example[:3] for example in examples])
    assert [grade["score"] for grade in grades] == [example[3] for example in examples]
    assert (grades[2]["reason"], grades[2]["wanted"], grades[2]["found"]) == ("expected B, but chose C", "B", "C")


def test_a_reference_that_is_no_option_is_refused(workspace):
    workspace.cases([{"q": 1, "expected": "positiv"}])
    workspace.write("app.py", app("'a'"))
    workspace.configure(graders=[{"type": "choice", "options": SENTIMENTS}])
    assert "Did you mean `positive`?" in workspace.refusal()


def test_a_choice_that_is_taken_back_or_only_mentioned_does_not_pass(grade_all):
    replies = {
        "The answer is B.\n\nWait, no. Actually it's C.": 0,
        "Some say the answer is B, but it is C.": 0,
        "It's tempting to say the answer is B. However, C is correct.": 0,
        "B. No wait, C.": 0,
        "I don't know whether the answer is B.": 0,
        "Wrong: B": 0,
        "The answer is B. However, (C) is a close second.": 1,
        "The answer is B. Wait, let me check. No, it is B.": 1,
    }
    grades = grade_all([({"type": "choice"}, reply, "B") for reply in replies])
    assert [grade["score"] for grade in grades] == list(replies.values())
