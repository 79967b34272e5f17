"""Measures a judge against people's labels, and writes what the gate and the next calibration need."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import mode

from evalfence.calibration import probes
from evalfence.calibration.asking import ask_about
from evalfence.calibration.history import History, Version, history_name
from evalfence.calibration.labels import load_labels
from evalfence.calibration.measures import Agreement, measure_agreement
from evalfence.calibration.result import CalibrationResult, RecordStatus, RowDetail
from evalfence.calibration.rows import PASS_FAIL, PREFERENCES, JudgedRow, LabelledRow, Split
from evalfence.calibration.sentinel import MOST_SENTINELS, row_hash, sample
from evalfence.calibration.splitting import assign, grouped, input_names, refuse_leaks, split_warnings
from evalfence.clients.secrets import Scrubber
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.calibration_file import read_record
from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.files.templates import variable_name
from evalfence.files.text import write_atomically
from evalfence.graders.judge.families import family
from evalfence.graders.judge.judge import Judge
from evalfence.pipeline.session import Options, open_calls
from evalfence.records.calibration import Calibration, decoded, encoded, labels_digest, record_name
from evalfence.records.names import as_text
from evalfence.records.run import Bill
from evalfence.records.wording import named
from evalfence.runner.calls import Calls

_MOST_UNSCORED = 0.1
_PROBED_ROWS = 40
_REPEATS = 2
_SPLITS: tuple[Split, ...] = ("train", "dev", "test")


async def calibrate(
    name: str, labels: TableSource, project: Project, options: Options, *, test: bool = False, probe: bool = False
) -> CalibrationResult:
    """Measures the judge in the file `name`. `test` opens the test split, and `probe` adds the paid probes."""
    return await _Calibrator(name, labels, project, options).run(test, probe)


def require_verdicts(judged: Sequence[JudgedRow], split: str) -> None:
    """Raises CannotEvaluate where too many rows are unscored, since those are seldom a fair sample."""
    unscored = [(row, opinion.reasoning) for row, opinion in judged if opinion.verdict is None]
    if len(unscored) <= _MOST_UNSCORED * len(judged):
        return
    problem = f"The judge gave no verdict on {len(unscored):,} of {len(judged):,} {split} rows"
    if split != "test":  # a provider's message may quote the row
        commonest = mode(why for _, why in unscored)
        problem += f" ({named(row.where for row, _ in unscored)}). Most often: {commonest.rstrip('.')}"
    raise CannotEvaluate(f"{problem}. That is over {_MOST_UNSCORED:.0%}, so nothing was measured.")


class _Calibrator:
    def __init__(self, name: str, labels: TableSource, project: Project, options: Options) -> None:
        self._name = name
        self._labels = labels
        self._project = project
        self._options = options
        judge = Judge(name, project, options.env)
        self._judge = judge
        self._classes: Sequence[str] = PREFERENCES if judge.settings.pairwise else PASS_FAIL
        self._digest = labels_digest(project.read_bytes(labels.path, "cases"))
        history = self._read_history()
        self._history = history
        rows, self._warnings = load_labels(labels, project, judge)
        history.inputs = input_names(rows, judge.variables, history.inputs)
        rows, history.splits = assign(grouped(rows, history.inputs), history.splits)
        refuse_leaks(judge.settings.examples, rows, history.inputs)
        self._warnings += [*split_warnings(rows, history.splits), *self._same_family_warnings(rows)]
        self._rows = {split: [row for row in rows if row.split == split] for split in _SPLITS}

    async def run(self, test: bool, probe: bool) -> CalibrationResult:
        wanted: Split = "test" if test else "dev"
        if not self._rows[wanted]:
            raise ConfigError(
                f"{self._project.shown(self._labels.path)}: no row is in the {wanted} split. Add labels for more "
                f"inputs, or set `split` to {wanted} on some. {' '.join(self._warnings)}".strip()
            )
        earlier = read_record(self._name, self._project) if test else None
        bill = Bill()
        async with open_calls(self._project, self._judge.settings.secret_variables(), self._options, bill) as calls:
            dev = await self._ask(calls, "dev")
            scored = [each for each in dev if each.opinion.verdict]
            probed = self._free_probes(dev, scored) if dev else {}
            if dev and probe:
                probed |= await self._paid_probes(calls, scored)
            held_out = await self._ask(calls, "test") if test else []
        result = CalibrationResult(
            judge=self._name,
            model=self._judge.settings.model,
            labels=self._labels.path,
            pairwise=self._judge.settings.pairwise,
            splits={
                split: {label: sum(row.label == label for row in rows) for label in self._classes}
                for split, rows in self._rows.items()
            },
            train=[row.name for row in self._rows["train"]],
            dev=measure_agreement(dev, self._classes) if dev else None,
            disagreements=[
                self._row_detail(each, calls.scrubber) for each in scored if each.row.label != each.opinion.verdict
            ],
            unscored=[self._row_detail(each, calls.scrubber) for each in dev if each.opinion.verdict is None],
            probes=probed,
            versions=[],
            warnings=self._warnings,
            spend=bill.judge,
        )
        self._note_version(result)
        if test:
            result.test = measure_agreement(held_out, self._classes)
            result.times_opened = self._history.open_test(self._rows["test"], earlier.times_opened if earlier else 0)
        write_atomically(self._project.folder / history_name(self._name), encoded(self._history))
        if result.test and result.times_opened:
            self._write_record(result, result.test, result.times_opened, scored)
        return result

    def _read_history(self) -> History:
        name = history_name(self._name)
        if not (self._project.folder / name).exists():
            return History(1)
        remedy = "restore it from git. Without it, rows may change their split"
        return decoded(History, self._project.read_text(name, "config"), self._project.shown(name), remedy)

    def _same_family_warnings(self, rows: Sequence[LabelledRow]) -> Iterator[str]:
        own = family(self._judge.settings.model)
        models = {model for row in rows for model in row.models if model}
        kin = sorted(model for model in models if family(model) == own)
        if kin:
            yield f"The judge is of the same model family as {named(kin)}, and judges favour their own family's text."

    async def _ask(self, calls: Calls, split: Split) -> list[JudgedRow]:
        judged = await ask_about(self._judge, calls, f"Judging {split}", self._rows[split])
        require_verdicts(judged, split)
        return judged

    def _free_probes(self, dev: Sequence[JudgedRow], scored: Sequence[JudgedRow]) -> dict[str, probes.Probe]:
        found = {}
        if self._judge.settings.pairwise:
            found["position"] = probes.position([(row.label, opinion.orders) for row, opinion in dev])
        return found | {
            "verbosity": probes.verbosity(scored),
            "self_preference": probes.self_preference(scored, self._judge.settings.model),
        }

    async def _paid_probes(self, calls: Calls, scored: Sequence[JudgedRow]) -> dict[str, probes.Probe]:
        chosen = sample(self._judge, scored, _PROBED_ROWS)
        before = []
        padded_rows = []
        for each in chosen:
            padded = probes.padded(each.row)
            if padded:
                before.append(each)
                padded_rows.append(padded)
        after = await ask_about(self._judge, calls, "Padding", padded_rows)
        rows = [row for row, _ in chosen]
        again = [await ask_about(self._judge, calls, "Repeating", rows, fresh=True) for _ in range(_REPEATS)]
        return {
            "padding": probes.padding(before, after),
            "repeats": probes.repeats([chosen, *again]),
        }

    def _row_detail(self, judged: JudgedRow, scrubber: Scrubber) -> RowDetail:
        row, opinion = judged
        names = {*self._history.inputs, *map(variable_name, self._judge.variables)}
        inputs = (f"{name}: {as_text(value)}" for name, value in row.fields.items() if variable_name(name) in names)
        return RowDetail(
            row=row.name,
            inputs=scrubber.text("; ".join(inputs)),
            outputs=[scrubber.text(as_text(output)) for output in row.outputs],
            label=row.label,
            reason=scrubber.text(row.reason),
            verdict=opinion.verdict,
            reasoning=opinion.reasoning,
        )

    def _note_version(self, result: CalibrationResult) -> None:
        if result.dev:
            self._history.add_version(Version(self._judge.fingerprint, _now(), result.dev.kappa, result.dev.rows))
        result.versions = self._history.versions
        if self._history.has_plateaued():
            result.warnings.append(
                "The dev kappa has reached a plateau. Look for wrong labels, split the rubric or try another model."
            )

    def _write_record(
        self, result: CalibrationResult, test: Agreement, times_opened: int, dev: Sequence[JudgedRow]
    ) -> None:
        if not test.confusion:  # a pairwise judge never gates, so it has no record
            if times_opened > 1:
                reuse = f"The test split has been opened {times_opened} times, and reuse flatters the kappa."
                result.warnings.append(reuse)
            return
        path = self._project.folder / record_name(self._name)
        record = Calibration(
            evalfence_calibration=1,
            created=_now(),
            judge=self._judge.fingerprint,
            labels=Path(os.path.relpath(self._project.folder / self._labels.path, path.parent)).as_posix(),
            labels_digest=self._digest,
            test=test.confusion,
            dev_kappa=result.dev.kappa if result.dev else None,
            times_opened=times_opened,
            columns=self._labels.columns,
            sentinel={
                row_hash(self._judge, row): opinion.verdict == "pass"
                for row, opinion in sample(self._judge, dev, MOST_SENTINELS)
            },
            unscored=test.unscored,
        )
        write_atomically(path, encoded(record))
        shortfall = record.shortfall()
        result.standing = RecordStatus(record_name(self._name), shortfall is None, shortfall, record.overfit)
        result.warnings += [f"{doubt[0].upper()}{doubt[1:]}." for doubt in record.doubts()]


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
