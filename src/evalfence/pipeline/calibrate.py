"""Measures a judge against people's labels, and writes what the gate and the next calibration need."""

import os
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import mode

from evalfence.calibration import probes
from evalfence.calibration.asking import ask_about
from evalfence.calibration.forecast import more_labels_needed
from evalfence.calibration.held_out import held_out, without_tuned_tests
from evalfence.calibration.history import History, Version, history_name
from evalfence.calibration.labels import load_labels
from evalfence.calibration.measures import Agreement, measure_agreement, weighted_confusion
from evalfence.calibration.result import CalibrationResult, RecordStatus, RowDetail
from evalfence.calibration.rows import PASS_FAIL, PREFERENCES, JudgedRow, LabelledRow, Split
from evalfence.calibration.sentinel import LEAST_SENTINELS, MOST_SENTINELS, row_hash, sample
from evalfence.calibration.splitting import assign, example_groups, grouped, input_names, split_warnings
from evalfence.clients.secrets import Scrubber
from evalfence.errors import CannotEvaluate, ConfigError
from evalfence.files.calibration_file import read_record
from evalfence.files.project import Project
from evalfence.files.tables.source import TableSource
from evalfence.files.text import write_atomically
from evalfence.graders.judge.families import family
from evalfence.graders.judge.judge import Judge
from evalfence.pipeline.session import Options, open_calls
from evalfence.records.calibration import Calibration, decoded, encoded, labels_digest, record_name
from evalfence.records.names import as_text, variable_name
from evalfence.records.run import Bill
from evalfence.records.wording import name_list
from evalfence.runner.calls import Calls

_MOST_UNSCORED = 0.1
_PROBED_ROWS = 40
_REPEATS = 2
_SPLITS: tuple[Split, ...] = ("train", "dev", "test")


async def calibrate(
    name: str, labels: TableSource, project: Project, options: Options, *, test: bool = False, probe: bool = False
) -> CalibrationResult:
    """Measures the judge in the file `name`. `test` runs its test, and `probe` adds the paid probes."""
    return await _Calibrator(name, labels, project, options).run(test, probe)


def require_verdicts(judged: Sequence[JudgedRow], split: str) -> None:
    """Raises CannotEvaluate where too many rows are unscored, since those are seldom a fair sample."""
    unscored = [(row, opinion.reasoning) for row, opinion in judged if opinion.verdict is None]
    if len(unscored) <= _MOST_UNSCORED * len(judged):
        return
    problem = f"The judge gave no verdict on {len(unscored):,} of {len(judged):,} {split} rows"
    if split != "test":  # a provider's message may quote the row
        commonest = mode(why for _, why in unscored)
        problem += f" ({name_list(row.where for row, _ in unscored)}). The most common cause: {commonest.rstrip('.')}"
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
        rows = grouped(rows, history.inputs)
        placed_by_hand = {row.group for row in rows if row.split}
        rows, history.splits = assign(rows, history.splits)
        self._warnings += [*split_warnings(rows, history.splits), *self._same_family_warnings(rows)]
        if self._history_is_lost():
            history.tuned_on = sorted(history.splits)
        history.note_changes(judge.fingerprint, rows)
        rows = without_tuned_tests(rows, history)
        in_examples = example_groups(judge.settings.examples, rows, history.inputs)
        self._held_out = held_out(rows, history, placed_by_hand | in_examples)
        self._rows = {split: [row for row in rows if row.split == split] for split in _SPLITS}

    async def run(self, test: bool, probe: bool) -> CalibrationResult:
        test_rows = self._held_out if test else []
        if not (test_rows if test else self._rows["dev"]):
            wanted = "test" if test else "dev"
            raise ConfigError(
                f"{self._project.path_from_root(self._labels.path)}: no row is in the {wanted} split. "
                "Add labels for more "
                f"inputs, or set `split` to {wanted} on some. {' '.join(self._warnings)}".strip()
            )
        earlier = read_record(self._name, self._project) if test else None
        untuned = {row.group for row in test_rows if row.split != "test"}
        dev_rows = [row for row in self._rows["dev"] if row.group not in untuned]
        train_rows = [row for row in self._rows["train"] if row.group not in untuned]
        bill = Bill()
        async with open_calls(self._project, self._judge.settings.secret_variables(), self._options, bill) as calls:
            dev = await self._ask(calls, "dev", dev_rows)
            tested = await self._ask(calls, "test", test_rows) if test else []
            outside_test_split = dev + [each for each in tested if each.row.split != "test"]
            probed = await self._probes(calls, outside_test_split, probe)
        rows_by_use = {"train": train_rows, "dev": dev_rows, "test": test_rows or self._rows["test"]}
        result = CalibrationResult(
            judge=self._name,
            model=self._judge.settings.model,
            labels=self._labels.path,
            pairwise=self._judge.settings.pairwise,
            splits={
                split: {label: sum(row.label == label for row in rows_by_use[split]) for label in self._classes}
                for split in _SPLITS
            },
            train=[row.name for row in train_rows],
            dev=measure_agreement(dev, self._classes) if dev else None,
            disagreements=[
                self._row_detail(each, calls.scrubber)
                for each in _scored(dev)
                if each.row.label != each.opinion.verdict
            ],
            unscored=[self._row_detail(each, calls.scrubber) for each in dev if each.opinion.verdict is None],
            probes=probed,
            versions=[],
            warnings=self._warnings,
            spend=bill.judge,
        )
        self._note_version(result)
        self._history.note_shown(self._judge.fingerprint, [*test_rows, *train_rows, *dev_rows])
        if test:
            result.test = measure_agreement(tested, self._classes)
            result.untuned = sum(row.split != "test" for row in test_rows)
            result.times_opened = self._open_test(earlier)
        write_atomically(self._project.folder / history_name(self._name), encoded(self._history))
        if result.test and result.times_opened:
            self._write_record(result, result.test, result.times_opened, dev, tested)
        return result

    def _read_history(self) -> History:
        name = history_name(self._name)
        if not (self._project.folder / name).exists():
            return History(2)
        remedy = "restore it from git. Without it, rows may change their split"
        history = decoded(History, self._project.read_text(name, "config"), self._project.path_from_root(name), remedy)
        history.upgrade()
        return history

    def _history_is_lost(self) -> bool:
        """Whether a record shows that the judge was calibrated before, with nothing left to say what was shown."""
        folder = self._project.folder
        return (folder / record_name(self._name)).exists() and not (folder / history_name(self._name)).exists()

    def _open_test(self, earlier: Calibration | None) -> int:
        if earlier is None:
            return self._history.open_test(self._held_out, recorded=0, topping_up=False)
        has_grown = len(self._held_out) > earlier.test.total + earlier.unscored
        topping_up = has_grown and earlier.judge == self._judge.fingerprint
        return self._history.open_test(self._held_out, earlier.times_opened, topping_up)

    def _same_family_warnings(self, rows: Sequence[LabelledRow]) -> Iterator[str]:
        own = family(self._judge.settings.model)
        models = {model for row in rows for model in row.models if model}
        kin = sorted(model for model in models if family(model) == own)
        if kin:
            names = name_list(kin)
            yield f"The judge is of the same model family as {names}, and judges favour their own family's text."

    async def _ask(self, calls: Calls, split: Split, rows: Sequence[LabelledRow]) -> list[JudgedRow]:
        judged = await ask_about(self._judge, calls, f"Judging {split}", rows)
        require_verdicts(judged, split)
        return judged

    async def _probes(self, calls: Calls, judged: Sequence[JudgedRow], paid: bool) -> dict[str, probes.Probe]:
        scored = _scored(judged)
        if not scored:
            return {}
        found = {}
        if self._judge.settings.pairwise:
            found["position"] = probes.position([(row.label, opinion.orders) for row, opinion in judged])
        found["verbosity"] = probes.verbosity(scored)
        found["self_preference"] = probes.self_preference(scored, self._judge.settings.model)
        if paid:
            found |= await self._paid_probes(calls, scored)
        return found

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
        if self._judge.result_keys:
            names.add("result")
        inputs = {name: as_text(value) for name, value in row.fields.items() if variable_name(name) in names}
        return RowDetail(
            row=row.name,
            inputs={name: scrubber.text(text) for name, text in inputs.items()},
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
                "Kappa on the dev rows has reached a plateau: your last edits to the judge barely raised it. "
                "Look for wrong labels, split the rubric or try another model."
            )

    def _write_record(
        self,
        result: CalibrationResult,
        test: Agreement,
        times_opened: int,
        dev: Sequence[JudgedRow],
        tested: Sequence[JudgedRow],
    ) -> None:
        if not test.confusion:  # a pairwise judge never gates, so it has no record
            if times_opened > 1:
                reuse = f"These test rows have been used {times_opened} times, so kappa may look better than it is."
                result.warnings.append(reuse)
            return
        path = self._project.folder / record_name(self._name)
        record = Calibration(
            evalfence_calibration=2,
            created=_now(),
            judge=self._judge.fingerprint,
            labels=Path(os.path.relpath(self._project.folder / self._labels.path, path.parent)).as_posix(),
            labels_digest=self._digest,
            test=test.confusion,
            dev_kappa=result.dev.kappa if result.dev else None,
            times_opened=times_opened,
            columns=self._labels.columns,
            sentinel=self._sentinel(_scored([*dev, *tested])),
            unscored=test.unscored,
            kappa=test.kappa,
            interval=test.interval,
            weighted=weighted_confusion(tested) if test.weighted else None,
            more_labels=more_labels_needed(tested, test),
        )
        write_atomically(path, encoded(record))
        shortfall = record.shortfall()
        result.standing = RecordStatus(
            record_name(self._name), shortfall is None, shortfall, record.overfit, record.more_labels
        )
        result.warnings += [f"{doubt[0].upper()}{doubt[1:]}." for doubt in record.doubts()]

    def _sentinel(self, scored: Sequence[JudgedRow]) -> dict[str, bool]:
        # A recheck shows the rows that changed, so it keeps off the test split where it can.
        others = [each for each in scored if each.row.split != "test"]
        chosen = sample(self._judge, others if len(others) >= LEAST_SENTINELS else scored, MOST_SENTINELS)
        return {row_hash(self._judge, row): opinion.verdict == "pass" for row, opinion in chosen}


def _scored(judged: Sequence[JudgedRow]) -> list[JudgedRow]:
    return [each for each in judged if each.opinion.verdict]


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)
