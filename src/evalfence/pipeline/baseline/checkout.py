"""The source of last resort: the base commit, checked out apart from the working tree and evaluated now."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from evalfence.errors import BrokenSystem, CannotEvaluate, ConfigError
from evalfence.files.project import Project
from evalfence.pipeline.baseline.source import Baseline, BaselineSource, BaseSuite, Search
from evalfence.pipeline.findings import BaseUnusable, NewSuite, SuiteRenamed
from evalfence.pipeline.git import ask
from evalfence.pipeline.record import evaluate_in_full
from evalfence.pipeline.session import Options, new_run
from evalfence.records.findings import any_blocks
from evalfence.records.wording import named
from evalfence.suite.load import Suite, load_suite


class Checkout(BaselineSource):
    """Evaluates the base in a folder of its own, which is made when it is first needed.

    `open_tree` checks the base out. `prepare` makes that folder ready to run, and gives the options for running there.
    `working_tree` is the root of the change's own files, and `config` is the suite's file from either root.
    """

    def __init__(
        self,
        open_tree: Callable[[], AbstractContextManager[Path]],
        prepare: Callable[[Path], Options],
        working_tree: Path,
        config: str,
        env: Mapping[str, str],
    ) -> None:
        self._open_tree = open_tree
        self._prepare = prepare
        self._working_tree = working_tree
        self._config = config
        self._env = env
        self._cleanup = ExitStack()

    def close(self) -> None:
        self._cleanup.close()

    @property
    def runnable_suite(self) -> Suite | None:
        """The base's suite, if it loads and can be run apart from the change."""
        loaded = self._loaded
        return loaded if isinstance(loaded, Suite) and loaded.target.runs_apart else None

    def base_suite(self) -> BaseSuite:
        if isinstance(self._loaded, Baseline):
            return BaseSuite(exists=any_blocks(self._loaded.findings))
        return BaseSuite.of(new_run(self._loaded))

    async def find(self, search: Search) -> Baseline:
        if isinstance(self._loaded, Baseline):
            return self._loaded
        return await self.evaluate(self._loaded, search)

    async def evaluate(self, base: Suite, search: Search) -> Baseline:
        """Runs the base's suite. A base that is itself broken gives a baseline with no run, which blocks."""
        if not base.target.runs_apart:
            return _unusable(f"its `{base.target.info.kind}` target cannot be run apart from this change.", base)
        try:
            options = self._prepare(self._tree)
        except BrokenSystem as error:
            return _unusable("it cannot be set up.", base, str(error))
        old_name = base.settings.name
        new_name = search.suite.settings.name
        stored = search.recorded if old_name == new_name else None
        try:
            comparison = await evaluate_in_full(base, options, stored)
        except (ConfigError, CannotEvaluate) as error:
            # A change that replaces a retired model or judge must not fail for want of it.
            if isinstance(error, ConfigError | BrokenSystem) or _services(base) != _services(search.suite):
                return _unusable("it cannot be run.", base, str(error))
            raise
        run = replace(comparison.candidate, suite=new_name)
        findings = () if old_name == new_name else (SuiteRenamed(old_name, new_name),)
        return Baseline(run, findings, origin="checkout", bill=run.bill)

    @cached_property
    def _tree(self) -> Path:
        return self._cleanup.enter_context(self._open_tree())

    @cached_property
    def _loaded(self) -> Suite | Baseline:
        """The base's suite or, where it has none that loads, the baseline that follows from that."""
        if (self._tree / self._config).exists():
            configs = [self._config]
        else:
            # A suite whose file has moved must not pass for a new one.
            configs = _removed_suites(self._tree, self._working_tree)
        if not configs:
            return Baseline(None, (NewSuite(),))
        if len(configs) > 1:
            return _unusable(f"this change deletes or moves the suites {named(configs)}.")
        try:
            return load_suite(self._tree / configs[0], self._env)
        except ConfigError as error:
            return _unusable("its suite cannot be loaded.", cause=str(error))


def _removed_suites(base_tree: Path, working_tree: Path) -> list[str]:
    """The suites' files that the base has and the working tree lacks."""
    listing = ask(base_tree, "ls-files", "-z", "--", "*.yaml", "*.yml") or ""
    removed = [name for name in listing.split("\0") if name and not (working_tree / name).exists()]
    return [name for name in removed if _is_suite_file(base_tree, name)]


def _is_suite_file(tree: Path, name: str) -> bool:
    try:
        settings = Project.at(tree).read_value(name, "config")
    except ConfigError:
        return False
    return isinstance(settings, dict) and {"name", "cases", "target"} <= settings.keys()


def _services(suite: Suite) -> tuple[object, ...]:
    """What identifies the model and the judges that a suite calls."""
    target = suite.target.info
    return target.label, target.replay, set(suite.grading.infos)


def _unusable(why: str, base: Suite | None = None, cause: str = "") -> Baseline:
    """The baseline of a base that cannot be evaluated. `why` is published, so an error's message goes in `cause`."""
    policy = base.settings.gate if base else None
    return Baseline(None, (BaseUnusable(why, detail=cause),), policy=policy)
