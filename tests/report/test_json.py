import re

from evalfence.report.data.summary import summary
from tests.report import verdicts
from tests.support.shared import REPOSITORY


def test_every_field_is_documented():
    section = (REPOSITORY / "docs/reports.md").read_text(encoding="utf-8").partition("## JSON")[2]
    whole, [judge] = summary(verdicts.block()), summary(verdicts.judged("unchecked", [[1]]))["judges"]
    parts = [whole, judge, whole["moved"][0], *map(whole.get, ("overall", "classification", "changes", "measures"))]
    assert {name for part in parts for name in part} - set(re.findall(r"`(\w+)`", section)) == set()
