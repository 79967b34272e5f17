"""The page on which a person labels one output. It shows no grade, since that would sway the label."""

from collections.abc import Mapping
from typing import Any

from evalfence.records.structs import replace
from evalfence.records.trials import Case, Output
from evalfence.report.document import Document, Field, LabelForm, Section
from evalfence.report.views.answer import exchanges
from evalfence.report.views.request import request_fields, without_script

_AMONG_THE_ANSWER = ("result.context", "result.tool_calls")


def labelling_sections(case: Case, output: Output, result: Mapping[str, Any]) -> dict[str, list[Field]]:
    """All that the judge may read, whole. `result` holds the parts of the reply that its rubric names."""
    request = request_fields(without_script(case.inputs))
    answer = [replace(field, is_background=False) for turn in exchanges(case, None, output) for field in turn]
    answer += request_fields({name: value for name, value in result.items() if name not in _AMONG_THE_ANSWER})
    sections = {"Request": request, "Answer": answer}
    return {title: [replace(field, limit=None) for field in fields] for title, fields in sections.items() if fields}


def labelling_page(
    case: Case, sections: Mapping[str, list[Field]], position: str, tally: str, form: LabelForm
) -> Document:
    return Document(
        title=f"Output {position}",
        conclusion="Does this output pass?",
        footnotes=[f"{case.id} · {case.category}", tally],
        blocks=[*(Section(title, fields, id=title.lower()) for title, fields in sections.items()), form],
    )


def closing_page(tally: str, form: LabelForm | None) -> Document:
    """With a form, the last label can still be undone."""
    if form:
        return Document(tally, [form], "That was the last output", next_step="Finish, or undo the last label.")
    return Document(tally, [], "Finished", next_step="You can close this tab. The terminal says what to run next.")
