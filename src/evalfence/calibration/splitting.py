"""Which rows are train, dev and test."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from evalfence.calibration.rows import LabelledRow, Split
from evalfence.errors import ConfigError
from evalfence.graders.judge.settings import Example
from evalfence.records.names import as_text, fingerprint, fold, variable_name
from evalfence.records.structs import replace
from evalfence.records.wording import counted, name_list

PERCENT: dict[Split, int] = {"dev": 45, "test": 45, "train": 10}
# An output this long is not written twice by chance, so it marks an example as a copy whatever its inputs.
_DISTINCTIVE = 60


def input_names(rows: Sequence[LabelledRow], variables: Collection[str], before: Sequence[str]) -> list[str]:
    """The columns that make a row's input. They stay as they were `before`, so that a rubric edit moves no row."""
    present = {variable_name(name) for row in rows for name in row.fields}
    if before and present.issuperset(before):
        return list(before)
    present.discard("expected")  # many inputs share one answer
    in_rubric = present.intersection(map(variable_name, variables))
    # What an app retrieved differs between the outputs of one input, so it is no part of that input.
    return sorted(in_rubric or present - {"result"})


def grouped(rows: Sequence[LabelledRow], inputs: Sequence[str]) -> list[LabelledRow]:
    """The rows, each with the hash that the rows of its input share."""

    def group(row: LabelledRow) -> str:
        values = _folded_fields(row.fields)
        shared = sorted(values[name] for name in inputs if values.get(name))
        if not shared:
            shared = sorted(map(_folded, row.outputs))
        return fingerprint(row.case or shared)[:12]

    return [replace(row, group=group(row)) for row in rows]


def assign(rows: Sequence[LabelledRow], known: Mapping[str, Split]) -> tuple[list[LabelledRow], dict[str, Split]]:
    """The rows, each with a split, and the split of every group, the `known` ones included.

    A new group goes, in file order, to the split that is shortest of its first row's label.
    """
    given = {row.group: row.split for row in reversed(rows) if row.split}
    places = {**known, **given}
    have = Counter((row.label, row.split or places[row.group]) for row in rows if row.group in places)
    for row in [row for row in rows if row.group not in places]:
        if row.group not in places:
            total = 1 + sum(have[row.label, split] for split in PERCENT)
            deficits = {split: percent * total - 100 * have[row.label, split] for split, percent in PERCENT.items()}
            places[row.group] = max(deficits, key=deficits.__getitem__)
        have[row.label, places[row.group]] += 1
    return [replace(row, split=row.split or places[row.group]) for row in rows], places | dict(known)


def split_warnings(rows: Sequence[LabelledRow], places: Mapping[str, Split]) -> Iterator[str]:
    seen = {row.group for row in rows if row.split != "test" or places[row.group] != "test"}
    leaked = sum(row.split == "test" and row.group in seen for row in rows)
    if leaked:
        yield (
            f"The `split` column marks {counted(leaked, 'row')} as test, though the same input is or was in train or "
            "dev. A row is not used as a test if you changed the judge after seeing its input."
        )
    largest = max(Counter(row.group for row in rows).values())
    if largest > max(10, len(rows) / 4):
        yield (
            f"{largest:,} rows have the same input, so they all go to the same one of train, dev and test. "
            "If they answer different inputs, add a `case` column that tells them apart."
        )


def example_groups(examples: Sequence[Example], rows: Sequence[LabelledRow], inputs: Sequence[str]) -> set[str]:
    """The groups that the examples come from.

    Raises ConfigError for an example from dev or test, which shows the judge an answer that it is measured on.
    """
    groups: set[str] = set()
    if not examples:
        return groups
    texts = [(row, _folded(row.outputs[0]), _folded_fields(row.fields)) for row in rows]
    for number, example in enumerate(examples, 1):
        output = _folded(example.output)
        given = _folded_fields(example.inputs)
        copies = []
        siblings = []
        for row, its_output, fields in texts:
            same_input = all(given[name] == fields.get(name) for name in inputs if name in given)
            if its_output == output and (same_input or len(output) >= _DISTINCTIVE):
                copies.append(row)
            elif same_input and inputs and given.keys() >= set(inputs) and not row.case:
                siblings.append(row)
        sources = copies or siblings
        if sources and all(row.split != "train" for row in sources):
            train = name_list((row.where for row in rows if row.split == "train"), 20) or "no rows yet"
            raise ConfigError(
                f"{sources[0].where}: the judge's example {number} {'is' if copies else 'has the input of'} this row, "
                f"which is in the {sources[0].split} split. Take examples from train: {train}."
            )
        groups.update(row.group for row in sources)
    return groups


def _folded(value: Any) -> str:
    return "" if value is None else fold(as_text(value))


def _folded_fields(fields: Mapping[str, Any]) -> dict[str, str]:
    return {variable_name(name): _folded(value) for name, value in fields.items()}
