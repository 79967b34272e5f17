import json
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from evalfence.graders.amounts import last_amount
from evalfence.graders.boundaries import stands_in
from evalfence.graders.differences import Equality

documents = st.dictionaries(
    st.text(max_size=3),
    st.recursive(st.none() | st.booleans() | st.integers() | st.text(), lambda inner: st.lists(inner, max_size=3)),
    max_size=4,
)


@given(
    st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", "'.", " ,", " ."]), st.sampled_from(["", "$", "EUR "])
)
def test_an_amount_reads_the_same_however_it_is_written(cents, marks, currency):
    number = Decimal(cents) / 100
    written = f"{number:,.2f}".translate(str.maketrans(",.", marks))
    assert last_amount(f"The total is {currency}{written}.", ".").value == number


@given(st.text("0123456789.,-eE $€'()/:^k", max_size=30))
def test_any_text_gives_only_finite_amounts(text):
    assert (amount := last_amount(text, ",")) is None or amount.value.is_finite()


@given(st.integers(0, 200), st.integers(-2000, 2000))
def test_a_number_stands_only_in_itself(wanted, given_number):
    assert stands_in(str(wanted), f"it is {given_number:,}.") == (wanted == given_number)


@given(documents)
def test_a_document_equals_its_copy_and_no_larger_one(document):
    assert Equality().holds(json.loads(json.dumps(document)), document)
    assert list(Equality().differences(document | {"extra": 1}, document)) == ["extra: not expected"]
