import pytest

from tests.support.workspace import app


def check(grade_all, examples, **target):
    """Each example is (grader, output, expected, score, part of the reason)."""
    grades = grade_all([example[:3] for example in examples], **target)
    found = [
        (*e[:3], g["score"], e[4] if e[4] in g["reason"] else g["reason"])
        for e, g in zip(examples, grades, strict=True)
    ]
    assert found == examples


def test_exact(grade_all):
    exact, invoice = {"type": "exact"}, {"total": 12.5, "lines": [{"sku": "A"}], "paid": False}
    check(
        grade_all,
        [
            (exact, " Paris\n", "Paris", 1, ""),
            (exact, "paris", "Paris", 0, 'expected "Paris", got "paris"'),
            (exact | {"ignore_case": True}, "paris", "Paris", 1, ""),
            (exact, "NYC", ["New York", "NYC"], 1, ""),
            (exact, "LA", ["New York", "NYC"], 0, "one of"),
            (exact, "[1, 2]", [1, 2], 1, ""),
            (exact, [2, 1], [1, 2], 0, "[0]: expected 1, got 2"),
            (exact, "0", 0, 1, ""),
            (exact, "False", False, 1, ""),
            (exact, 0, False, 0, ""),
            (exact, "", "", 1, ""),
            (exact, [], [], 1, ""),
            (exact, "anything", [], 0, ""),
            (exact, "1.1", "1.10", 0, ""),
            (exact, 12.5, "12.5", 1, ""),
            (exact, '{"paid": false, "lines": [{"sku": "A"}], "total": 12.50}', invoice, 1, ""),
            (exact, invoice, '{"total": 12.5, "paid": false, "lines": [{"sku": "A"}]}', 1, ""),
            (exact, invoice | {"lines": [{"sku": "B"}]}, invoice, 0, 'lines[0].sku: expected "A", got "B"'),
            (
                exact,
                {"total": "12.5", "x": 1},
                invoice,
                0,
                'got "12.5"; lines: missing; paid: missing; x: not expected',
            ),
            (exact | {"ignore_extra": True}, invoice | {"x": 1}, invoice, 1, ""),
            (exact, "Sorry.", invoice, 0, "not JSON"),
        ],
    )


def test_field_and_extract_read_the_answer_out_of_a_longer_reply(grade_all):
    total, letter = {"type": "exact", "field": "total"}, {"type": "exact", "extract": r"answer is (\w)"}
    check(
        grade_all,
        [
            (total, 'Here {it} is:\n```json\n{"total": 3}\n```\nBye {now}', 3, 1, ""),
            (total, 'Sure: {"total": 3}.', {"total": 3, "tax": 1}, 1, ""),
            (total, {"total": None}, {"total": None}, 1, ""),
            (total, '```json\n{"total": 3}\n```\nNo:\n```json\n{"total": 4,}\n```', 3, 0, "not JSON"),
            (total, {"sum": 3}, 3, 0, "no field total"),
            (total | {"field": "lines[-1].sku"}, {"lines": [{"sku": "A"}, {"sku": "B"}]}, "B", 1, ""),
            (total | {"field": "line-total"}, {"line-total": 3}, 3, 1, ""),
            (total | {"expected_field": "net"}, {"total": 3}, {"net": 3, "total": 4}, 1, ""),
            (letter, "Maybe the answer is A. No, the answer is B.", "B", 1, ""),
            (letter, "B", "B", 0, "nothing in the output matches"),
        ],
    )


def test_contains_and_starts_with(grade_all):
    contains, starts = {"type": "contains"}, {"type": "starts_with"}
    check(
        grade_all,
        [
            (contains, "It is PARIS.", "Paris", 1, ""),
            (contains | {"ignore_case": False}, "PARIS", "Paris", 0, ""),
            (contains, "red and blue", ["red", "green"], 0, 'lacks "green"'),
            (contains | {"match": "any"}, "red and blue", ["red", "green"], 1, ""),
            (contains | {"negate": True}, "red and blue", ["red", "green"], 0, 'contains "red"'),
            (contains | {"negate": True}, "blue", ["red", "green"], 1, ""),
            *((contains, text, 18, 0, "") for text in ("180", "218", "18.5", "0.18", "-18", "18,000", "1,018")),
            *((contains, text, 18, 1, "") for text in ("$18.", "18.00", "180 or 18", "pages 12-18", "18, I think")),
            (contains, "12.50 each", 12.5, 1, ""),
            (contains, "12.55 each", 12.5, 0, ""),
            (starts, "\n Foo, since", ["bar", "foo"], 1, ""),
            (starts, "Not foo", "foo", 0, 'starts with "Not foo"'),
            (starts, "180", "18", 0, ""),
        ],
    )


def test_an_expected_answer_is_not_found_inside_another_word(grade_all):
    contains, starts = {"type": "contains"}, {"type": "starts_with"}
    inside = [("I know", "no"), ("Incorrect", "correct"), ("top_up_failed", "top_up"), ("I'd say B", "D")]
    inside += [("You can't", "can"), ("caf\u00e9", "caf"), *((text, 18) for text in ("**-18**", "\u221218", "-$18"))]
    whole = [("**No**.", "no"), ("_Paris_", "Paris"), ("Paris's", "Paris"), ("首都是北京。", "北京"), ("5kg", "kg")]
    whole += [("cafe\u0301", "caf\u00e9"), ("l'Italie", "Italie"), ("No.18", 18)]
    check(
        grade_all,
        [
            *((contains, text, expected, 0, "except inside a longer word") for text, expected in inside),
            *((contains, text, expected, 1, "") for text, expected in whole),
            (starts, "Answer: B", "A", 0, ""),
            (starts, "Not sure", "no", 0, ""),
            (starts, "A) because", "A", 1, ""),
            (contains, "refunded", "refund", 1, ""),
            (contains, "unpaid", "paid", 0, "inside a longer word"),
            (contains | {"whole_words": False}, "unpaid", "paid", 1, ""),
            (contains | {"value": "refund"}, "refunded", None, 1, ""),
            (contains | {"value": "refund", "whole_words": True}, "refunded", None, 0, ""),
        ],
    )


def test_one_item_does_not_pass_for_a_list_in_an_expected_object(grade_all):
    tags, expected = {"type": "exact", "field": "tags"}, {"tags": ["a", "b"]}
    check(grade_all, [(tags, {"tags": "a"}, expected, 0, ""), (tags, expected, expected, 1, "")])


def test_the_end_of_a_longer_number_is_not_the_number(grade_all):
    number = {"type": "number"}
    written = [  # the text, its number, and one that it must not pass for
        ("3/4", 0.75, "1/4"),
        ("1 1/2 cups", 1.5, 2),
        (r"$-\frac{1}{2}$", -0.5, 2),
        (r"2\frac{1}{2}", 2.5, 10.5),
        ("2 000", 2000, "1 000"),
        (r"\boxed{\$70{,}500}", 70500, 500),
        (r"70,\!500", 70500, 500),
        ("$8.7 million", 8_700_000, 8.7),
        ("5k", 5000, 5),
        ("5km", 5, 5000),
        ("12 m^2", 12, 2),
        ("7, at 12:30", 7, 30),
        ("7 on 2027-01-05", 7, 5),
        ("7 on 01/05/2027", 7, 2027),
        ("In 2019 100 came", 100, 2019100),
    ]
    check(
        grade_all,
        [
            *((number, text, right, 1, "") for text, right, _ in written),
            *((number, text, wrong, 0, "") for text, _, wrong in written),
            (number, "18, or " + "9" * 200, 18, 0, ""),
        ],
    )


def test_formats_and_unique_items_are_checked(grade_all):
    def fits(schema, value, score):
        return {"type": "json_schema", "schema": schema, "field": "a"}, {"a": value}, None, score, ""

    formats = [("date-time", "2027-01-02T03:04:05Z", "2027-02-30T03:04:05Z"), ("time", "03:04:05+01:00", "noon")]
    formats += [("uri", "https://example.com/a", "see our site"), ("date", "2027-01-02", "2 January")]
    check(
        grade_all,
        [
            *(fits({"format": name}, good, 1) for name, good, _ in formats),
            *(fits({"format": name}, bad, 0) for name, _, bad in formats),
            fits({"uniqueItems": True}, [{"n": 1}, {"n": 1.0}], 0),
            fits({"uniqueItems": True}, [1, True, [1], [True]], 1),
            # Compared in pairs, these would take many minutes.
            fits({"uniqueItems": True}, [{"n": n} for n in range(30_000)], 1),
        ],
    )


def test_regex_and_length(grade_all):
    check(
        grade_all,
        [
            ({"type": "regex", "pattern": r"INV-\d+"}, "see INV-12", None, 1, "INV-12"),
            ({"type": "regex", "pattern": r"^\d+$"}, "12 a", None, 0, "nothing matches"),
            ({"type": "regex", "pattern": r"(a|aa)+$", "negate": True}, "a" * 60 + "!", None, None, "took over 1 s"),
            ({"type": "length", "max_words": 2}, "one two three", None, 0, "has 3 words, over the maximum of 2"),
            ({"type": "length", "min_characters": 1}, "  ", None, 0, "under the minimum"),
            ({"type": "length", "min_words": 1, "max_characters": 3}, "one\n", None, 1, ""),
        ],
    )


def test_number(grade_all):
    number = {"type": "number"}
    same = ["1,234.50", "$1,234.5", "1.234,50 €", "1 234,50", "1'234.50", "1.2345e3", "1234,5", "2 of them: 1234.5."]
    check(
        grade_all,
        [
            *((number, text, 1234.5, 1, "") for text in same),
            *((number, text, -5, 1, "") for text in ("-5", "\u22125", "-$5", "$-5", "(5)", "It is -5.0")),
            *((number, text, 5, 1, "") for text in ("A-5", "see (5)", "+5", "5%", "5 on 1.2.2027")),
            (number, "1,234", 1234, 1, ""),
            (number, "12,34,567", 1234567, 1, ""),
            (number, "1.234", 1234, 0, "is 1.234"),
            (number | {"decimal": ","}, "1.234", 1234, 1, ""),
            (number, "0,125", ".125", 1, ""),
            (number, "So 9 * 2 = 180", "9 eggs at 2\n#### 18", 0, "expected 18, but the last number is 180"),
            (number, "12 EUR", "€12", 1, ""),
            (number, "$12", "€12", 0, "expected 12 €, but the last number is 12 $"),
            (number | {"tolerance": 0.1}, 1.1, 1, 1, ""),
            (number | {"relative_tolerance": 0.01}, 102, 100, 0, ""),
            (number | {"negate": True}, "no idea", 3, 0, "no number"),
        ],
    )


def test_json_schema(grade_all, workspace):
    workspace.write("schemas/invoice.json", '{"properties": {"total": {"$ref": "money.yaml"}}, "required": ["total"]}')
    workspace.write("schemas/money.yaml", "type: number")
    invoice = {"type": "json_schema", "schema": "schemas/invoice.json"}
    check(
        grade_all,
        [
            (invoice, '{"total": 1}', None, 1, ""),
            (invoice, {"total": "1"}, None, 0, "$.total: '1' is not of type 'number'"),
            (invoice, '{"total": NaN}', None, 0, "not JSON"),
            (invoice, '```json\n{"total": 1}\n```', None, 0, "not JSON"),
            (invoice | {"field": "@"}, '```json\n{"total": 1}\n```', None, 1, ""),
            ({"type": "json_schema"}, "[]", None, 1, ""),
            ({"type": "json_schema", "schema": {"pattern": "(a|aa)+$"}}, f'"{"a" * 60}!"', None, None, "took over"),
        ],
    )


def test_a_schema_never_fetches_a_reference(workspace, model):
    workspace.cases([{"q": 1}])
    workspace.write("app.py", app("{}"))
    workspace.configure(graders=[{"type": "json_schema", "schema": {"$ref": f"{model.url}/schema.json"}}])
    assert "is never fetched" in workspace.refusal()
    assert not model.requests


def test_python(grade_all, workspace):
    workspace.write(
        "rules.py",
        "def echo(output, case):\n    return output\n"
        "async def told(output, case):\n    return 0.5, f\"{case['expected']} {case['reply']} {case['id']}\"\n"
        "def crash(output, case):\n    raise ValueError('oops')\n",
    )
    echo, told, crash = ({"type": "python", "function": f"rules.py:{name}"} for name in ("echo", "told", "crash"))
    check(
        grade_all,
        [
            (told, "out", "want", 0.5, "want out 0"),
            (echo, True, None, 1, ""),
            (echo | {"negate": True}, 0.25, None, 0.75, ""),
            *((echo, value, None, None, "not a bool") for value in (None, "pass", 5, -1)),
            (crash | {"negate": True}, "a", None, None, "ValueError: oops (rules.py:6)"),
            ({"type": "exact", "field": "a", "negate": True}, "not JSON", "b", 0, "not JSON"),
        ],
    )


def test_tool_calls(grade_all):
    def made(*calls):
        return {"text": "", "calls": [{"name": name, "arguments": arguments} for name, arguments in calls]}

    tools, find, refund = {"type": "tool_calls"}, ("find", {"id": 7, "full": True}), ("refund", '{"amount": 5}')
    check(
        grade_all,
        [
            (tools, made(find), "find", 1, ""),
            (
                tools,
                {"text": "", "calls": [{"name": "a", "args": {"n": 1}}]},
                {"name": "a", "arguments": {"n": 1}},
                1,
                "",
            ),
            (tools, made(), "find", 0, "called no tool"),
            (tools, made(), [], 1, ""),
            (tools, made(find), [], 0, "find was not expected"),
            (tools, made(find), {"name": "find", "arguments": {"id": 8}}, 0, "find.id: expected 8, got 7"),
            (tools, made(find, refund), ["find", {"name": "refund", "arguments": {"amount": 5}}], 1, ""),
            (tools, made(find, ("find", {})), ["find", {"name": "find", "arguments": {"id": 7}}], 1, ""),
            (tools, made(find), ["find", "find"], 0, "missing"),
            (tools, made(("find", "{broken")), {"name": "find", "arguments": {"id": 7}}, 0, "{broken"),
            (tools | {"exact_arguments": True}, made(find), {"name": "find", "arguments": {"id": 7}}, 0, "full"),
            (tools | {"ordered": True}, made(refund, find), ["find", "refund"], 0, "the order must be find, refund"),
            (tools | {"ignore_extra": True}, made(refund, find), '["find"]', 1, ""),
            (tools | {"negate": True}, made(find, refund), "refund", 0, "called find, refund"),
            (tools | {"negate": True}, made(find), "refund", 1, ""),
            (tools | {"negate": True}, made(find), ["refund", "find"], 0, "called find"),
        ],
        output="text",
        tool_calls="calls",
    )


def test_similar_asks_once_for_each_distinct_output(grade_all, model):
    similar = {"type": "similar", "model": "openai/embedder", "base_url": model.url}
    examples = [
        (similar, "the parcel ships on friday morning", "the parcel ships on friday", 1, "similarity 0.91"),
        (similar, "the parcel ships on friday morning", "the parcel ships on friday", 1, ""),
        (similar, "no refunds", ["it ships friday", "soon"], 0, "threshold of 0.8"),
    ]
    check(grade_all, examples)
    check(grade_all, examples)
    assert len(model.requests) == 2


@pytest.mark.parametrize("text", ["no", "010", "1.10", "12:30", "2027-01-02"])
def test_yaml_is_compared_as_typed(workspace, text):
    workspace.write("cases.yaml", f"- reply: {text}\n  expected: {text}\n")
    workspace.write("app.py", app(repr(text)))
    workspace.write(
        "evalfence.yaml",
        "name: s\ncases: cases.yaml\ntarget: {python: 'app.py:answer'}\n"
        f"graders:\n- type: exact\n- type: exact\n  value: {text}\n",
    )
    assert workspace.record()["cases"][0]["trials"][0]["score"] == 1


@pytest.mark.parametrize(
    ("grader", "expected", "said"),
    [
        ({"type": "contains"}, "", "empty text"),
        ({"type": "starts_with"}, [], "empty text"),
        ({"type": "number"}, "many", "finds no number"),
        ({"type": "number", "field": "total"}, {"tax": 3}, "name that part in `expected_field`"),
        ({"type": "number"}, "12:30", "finds no number"),
        ({"type": "json_schema", "schema": {"items": {"requried": ["a"]}}}, "a", "Did you mean `required`?"),
        ({"type": "json_schema", "schema": {"name": "a", "schema": {"type": "object"}}}, "a", "would pass any JSON"),
        ({"type": "tool_calls", "negate": True}, "refund", "the target reports none"),
        ({"type": "length"}, "a", "needs a limit"),
        ({"type": "tool_calls"}, [{"tool": "find"}], "cannot read"),
        ({"type": "exact", "expected_field": "total"}, {"sum": 1}, "nothing to compare"),
        ({"type": "json_schema", "schema": {"type": "text"}}, "a", "schema is not valid"),
        ({"type": "python", "function": "../rules.py:f"}, "a", "outside the repository"),
    ],
)
def test_a_grader_that_cannot_do_its_job_is_refused(workspace, grader, expected, said):
    workspace.cases([{"q": 1, "expected": expected, "graders": [grader]}])
    workspace.write("app.py", app("'a'"))
    workspace.configure(graders=[])
    assert said in workspace.refusal()


def test_patterns_in_a_schema_have_a_time_limit_wherever_they_stand(grade_all, monkeypatch):
    monkeypatch.setattr("evalfence.graders.timed_regex.MATCH_SECONDS", 0.05)
    slow, text = "^(a|aa)+$", "a" * 60 + "!"
    keyed = {"additionalProperties": False, "patternProperties": {slow: {"type": "integer"}}}
    nested = {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": slow, "items": {"$ref": "#"}}
    examples = [(keyed, {"aa": 1}), (keyed, {"aa": "1"}), (keyed, {"b": 1}), (keyed, {text: 1}), (nested, [text])]
    grades = grade_all([({"type": "json_schema", "schema": schema}, output, None) for schema, output in examples])
    assert [grade.get("score") for grade in grades] == [1, 0, 0, None, None]
