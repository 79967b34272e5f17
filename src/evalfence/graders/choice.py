"""The answer picks the right one of a few letters or labels."""

import re
from string import ascii_uppercase
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from evalfence.clients.services import Services
from evalfence.errors import ConfigError, suggest
from evalfence.graders.base import Rating, TrialView, Unreadable, quoted
from evalfence.graders.chosen import chosen_option, option_key
from evalfence.graders.reference import ReferenceGrader
from evalfence.records.names import as_text
from evalfence.records.trials import Case

_LETTERED = re.compile(r"\(?([A-Za-z])(?:\.|\)(?: .*)?)?")


def _as_option(value: Any) -> str:
    """An option as text. `(B)`, `B.` and `B) Paris` are all the letter."""
    text = as_text(value).strip()
    lettered = _LETTERED.fullmatch(text)
    return lettered[1].upper() if lettered else text


class Choice(ReferenceGrader):
    type: Literal["choice"]
    options: list[Annotated[str, BeforeValidator(_as_option)]] | None = Field(None, min_length=2)
    """The letters or labels to choose from. By default, A to Z where the reference is a letter."""

    def _accepted(self, case: Case) -> list[str]:
        return [_as_option(reference) for reference in self.references(case)]

    def validate_case(self, case: Case) -> None:
        super().validate_case(case)
        accepted = self._accepted(case)
        if not accepted or not all(map(option_key, [*accepted, *(self.options or [])])):
            raise ConfigError(f"the `{self.title}` grader cannot look for an empty option. Fill it in.")
        for option in accepted:
            if self.options and option_key(option) not in map(option_key, self.options):
                raise ConfigError(
                    f"{quoted(option)} is not among the `{self.title}` grader's `options`. "
                    + suggest(option, self.options)
                )

    def expected_label(self, case: Case) -> str | None:
        label = super().expected_label(case)
        return _as_option(label) if label else None

    async def rate(self, trial: TrialView, services: Services) -> Rating:
        accepted = self._accepted(trial.case)
        options = self.options
        if options is None and all(option in set(ascii_uppercase) for option in accepted):
            options = list(ascii_uppercase)
        chosen = chosen_option(trial.text, options or accepted, are_all=options is not None)
        if chosen is None:
            hint = "" if options else "; list the labels in `options` to have more wordings read"
            raise Unreadable(f"no single choice is made in {quoted(trial.text)}{hint}")
        if option_key(chosen) in map(option_key, accepted):
            return Rating(1, f"chose {chosen}")
        return Rating(0, f"expected {' or '.join(accepted)}, but chose {chosen}", label=chosen)

    def overlooks_answer(self, trial: TrialView, readable: bool) -> bool:
        # A reply that makes no choice often names every option.
        picks_a_part = bool(self.field or self.extract)
        return picks_a_part and super().overlooks_answer(trial, readable)
