"""`number` reads the whole quantity, or nothing."""

import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalfence.graders.amounts import last_amount
from tests.support.shared import shared_data

READ = {
    "420000": [
        r"$4.2 \times 10^{5}$",
        r"\boxed{4.2\cdot10^5 \text{ m/s}^2}",
        r"4.2\,\times\,10^{+5}",
        r"4.2 $\times$ 10$^5$",
        r"\mathbf{4.2} \times 10^{ 5 }",
        "4.2 x 10^5",
        "**4.2** \u00d7 10^5",
        r"\boxed{4.2}\times 10^5",
        "4.2 times 10 to the power of 5",
        "4.2X10^(5)",
        "4.2*10**5",
        "4,2 \u00b7 10\u2075 J",
        "4.2\u202f\u00d7\u202f10\u2075",
        "4.2E+5",
        "4.2e5J",
        "$420k",
        "$0.42M",
        "£0.42m",
        "0.42 million",
        "4.2 hundred thousand",
        "4.2 lakh",
        "42万",
        r"420\ 000",
        r"420\,000",
        r"420{,}000",
        "\uff14\uff12\uff10\uff0c\uff10\uff10\uff10",
        "\u0664\u0662\u0660\u066c\u0660\u0660\u0660",
        *(f"420{space}000" for space in "\u00a0\u2007\u2009\u200a\u202f\u200b\u2060\u2019"),
    ],
    "-0.0099": [r"-9.9 \times 10^{-3}", "\u22129.9 \u00d7 10\u207b\u00b3", "-9.9e\u22123", "-9.9 x 10^\u20133"],
    "4096": ["2^{12}", "2^12", "2\u00b9\u00b2", "2 ** 12", "2 ^ 12 = 4096"],
    "0.001": ["10^{-3}", "10\u207b\u00b3 m\u00b2", "1/1,000"],
    "0.75": [r"\frac34", r"\dfrac{3}{4}", r"\frac{1.5}{2}", r"\frac 3 4", "\u00be", "3\u20444", "3 / 4", "1.5/2"],
    "-0.75": [r"\frac{-3}{4}", r"\frac{3}{-4}", r"-\frac{3}{4}", r"x = \frac{-3}{4}", r"$- \frac34$", "-\u00be"],
    "2.5": ["2\u00bd", "2 \u00bd cups", r"2 \frac{1}{2}", "2 and 1/2", "\uff12\uff0e\uff15"],
    "-5": [
        *(f"It is {dash}5." for dash in "\u2010\u2011\u2012\u2013\u2014\u2212\ufe63\uff0d"),
        "\u2212 5",
        "x = - 5",
        "答案是-5",
        "_-5_",
        "-**5**",
        "**\u20115**",
        "negative 5",
        r"-\$5",
        r"$-5^\circ$C",
        "\u200e-\u200e5",
    ],
    "18": [
        "9 * 2 = <<9*2=18>>18",
        "<answer>18</answer>",
        "so -> 18",
        "> 18",
        "<b>18</b>",
        "Total: 5\n- 18 eggs",
        "**Total**\u201418",
        "Total - 18",
        "**Step 1** 18",
        "Step 1: **18**",
        "It is 18!",
        "$18/day",
        "18 m/s^2",
        "18 cm$^2$",
        "18 mol\u00b7L\u207b\u00b9",
        "18 kg of CO_2",
        "18 pies",
        "18x faster",
        "18m",
        r"\approx 18\%",
        r"\(18\)",
        r"18^{\text{th}}",
        "a \u221a2 b gives 18",
        "the log 18",
    ],
}
PARTS_OF_EXPRESSIONS = [
    *(r"5\sqrt{3}", r"\sqrt3", r"\sqrt[3]{8}", "5\u221a3", "sqrt(3)", r"3\sqrt{x}", "the square root of 3"),
    *(r"\pm 640", "\u00b1640", "+/- 640", "5 \u00b1 0.2", r"9\pi", "9 \u03c0", "9*pi", r"\pi/2", r"\frac{\pi}{2}"),
    *(r"\frac{1}{3^{50}}", r"\frac{2}{x}", r"\frac{\sqrt{3}}{2}", r"\binom{5}{2}", r"0.\overline{3}", "2/x", "5/0"),
    *("2^x", "2^{1/2}", "2^0.5", "2^3^2", "e^2", "x\u00b2", "(-3)^2", "10^{1000}", "1e1000", "5 squared", "$5!$"),
    *("3 + 4", "10 - 4", "10 -4", "3 x 4", r"3 \times 4", "8 \u00f7 2", "2(3)", "x + 1", "n-1", "1 + x", "2x", "3+4i"),
    *(
        r"\log_2 8",
        r"\ln 2",
        "log(100)",
        r"\sin 30",
        "x > 5",
        "<5",
        r"x \geq 5",
        "\u22645",
        "(3, 4)",
        "3-5",
        "3\u20135",
    ),
    *("(4.2)(10^5)", r"\sqrt{2}\times 3", "**3** \u00d7 4", "3 times 4", "5 plus 3", "10 divided by 2"),
    *("2 million 500 thousand", "3万5000"),
]


@pytest.mark.parametrize(("text", "value"), [(text, value) for value, texts in READ.items() for text in texts])
def test_the_whole_quantity_is_read(text, value):
    assert last_amount(text, ".").value == Decimal(value)


@pytest.mark.parametrize("text", PARTS_OF_EXPRESSIONS)
def test_no_part_of_an_expression_is_the_answer_and_nor_is_an_earlier_number(text):
    assert last_amount(f"Step 7 gives: {text}", ".") is None


@given(
    st.integers(-999, 999),
    st.integers(-300, 300),
    st.sampled_from(["{} \\times 10^{{{}}}", "{}x10^{}", "{} \u00d7 10^({})", "{}e{}"]),
)
def test_scientific_notation_keeps_both_of_its_parts(hundredths, exponent, form):
    mantissa = Decimal(hundredths) / 100
    assert last_amount(f"So ${form.format(mantissa, exponent)}$.", ".").value == mantissa.scaleb(exponent)


def test_large_powers_are_exact():
    assert last_amount("2^{128}", ".").value == 2**128


def test_each_worked_solution_of_gsm8k_gives_its_published_answer():
    for line in shared_data("gsm8k/test.jsonl").read_text(encoding="utf-8").splitlines():
        solution = json.loads(line)["answer"]
        assert last_amount(solution, ".").value == int(solution.rpartition("#### ")[2].replace(",", ""))


def test_an_expression_passes_for_none_of_its_numbers_even_when_negated(grade_all):
    number = {"type": "number"}
    examples = [(number, r"9.9 \times 10^{-3}", r"4.2 \times 10^{5}"), (number | {"negate": True}, r"5\sqrt{3}", 4)]
    assert [grade["score"] for grade in grade_all(examples)] == [0, 0]


def test_a_reference_that_is_an_expression_is_refused(workspace):
    workspace.cases([{"q": 1, "expected": r"7\sqrt{3}"}])
    workspace.write("app.py", "def answer(inputs): ...")
    workspace.configure(graders=[{"type": "number"}])
    assert "only a part of an expression" in workspace.refusal()


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("0.5M HCl", 0.5),
        ("Use 2M H2SO4.", 2),
        ("The concentration is 0.5M.", 0.5),
        ("The temperature is 300K.", 300),
        ("Solution: 1.5M users", 1_500_000),
        ("12 g of CO2", 12),
        ("CHF50", 50),
        ("9.8 m/s2", 9.8),
        ("$1.2 B", 1_200_000_000),
        ("$5MM", 5_000_000),
        ("$2T", 2 * 10**12),
        ("$5 t-shirts", 5),
        ("5 mm", 5),
        (r"$5 \text{ m/s}$", 5),
        (r"$5\text{m}$", 5),
        ("3,5 Mio.", 3_500_000),
        ("a $5-million deal", 5_000_000),
        ("2 and a half million", 2_500_000),
        ("5 萬", 50_000),
        ("It is 42.[1][3]", 42),
        ("It is 42【4:0†source】.", 42),
        ("Answer: [42]", 42),
        ("It rose from 10 to 20.", 20),
        ("1/2 or 0.5", 0.5),
        *[(text, None) for text in ("5 or 6", "10 to 20", "between 10 and 20", "3 out of 4", "It is 40, not 42.")],
        *[(text, None) for text in ("3 hours and 20 minutes", "5'10", "2 dozen")],
    ],
)
def test_a_quantity_in_prose_is_read_whole_or_not_at_all(text, value):
    found = last_amount(text, ".")
    assert (found and float(found.value)) == value
