"""The source of last resort: the base commit, checked out apart from the working tree and evaluated now."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from pathlib import Path

from evalfence.errors import BrokenSystem, CannotEvaluate, ConfigError, NotApart
from evalfence.files.project import Project
from evalfence.pipeline.baseline.listeners import Listeners
from evalfence.pipeline.baseline.side import BaseSide
from evalfence.pipeline.baseline.source import Baseline, BaselineSource, BaseSuite, Search
from evalfence.pipeline.baseline.tree import BaseTree
from evalfence.pipeline.findings import BaseUnusable, NewSuite, SuiteRenamed
from evalfence.pipeline.git import add_submodules, names
from evalfence.pipeline.record import evaluate_in_full
from evalfence.pipeline.session import Options, new_run, set_up
from evalfence.records.findings import any_blocks
from evalfence.records.run import Run
from evalfence.records.structs import replace
from evalfence.records.wording import name_list
from evalfence.suite.load import Suite, load_settings, load_suite
from evalfence.targets.app import AppSettings, CodeSettings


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

    def runnable_suite(self, change: Suite) -> Suite | None:
        """The base's suite, if it loads and can be run apart from the change."""
        if isinstance(self._loaded, Baseline):
            return None
        base = self._with_commands_of(change, self._loaded)
        return base if base.target.runs_apart else None

    async def open_side(self, base: Suite) -> BaseSide:
        """Makes the checkout ready to run the base's suite."""
        options = self._tree.ready(base, self._prepare(self._tree.root))
        await set_up(base, options)
        self._tree.forget_connections()  # those of an install
        return BaseSide(self._tree, base, replace(options, is_set_up=True))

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
        base = self._with_commands_of(search.suite, base)
        if not base.target.runs_apart:
            why = f"its `{base.target.info.kind}` target cannot be run apart from this change."
            return _unusable(f"{why} {base.target.runs_apart_advice}", base)
        try:
            side = await self.open_side(base)
        except BrokenSystem as error:
            return _unusable("it cannot be set up.", base, str(error))
        old_name = base.settings.name
        new_name = search.suite.settings.name
        try:
            run = await _first_trials(side, search.recorded if old_name == new_name else None)
        except NotApart:
            raise
        except (ConfigError, CannotEvaluate) as error:
            # A change that replaces a retired model or judge must not fail for want of it.
            if isinstance(error, ConfigError | BrokenSystem) or _services(base) != _services(search.suite):
                return _unusable(f"it cannot be run.{_setup_advice(base)}", base, str(error))
            raise
        findings = () if old_name == new_name else (SuiteRenamed(old_name, new_name),)
        app = side if base.target.runs_code else None
        return Baseline(replace(run, suite=new_name), findings, origin="checkout", bill=run.bill, side=app)

    def _with_commands_of(self, change: Suite, base: Suite) -> Suite:
        """The base's suite with the change's `setup` and `start` where it has none, so that they help at once."""
        old = base.settings.target
        new = change.settings.target
        if not (isinstance(old, CodeSettings) and isinstance(new, type(old))):
            return base
        added = {}
        if new.setup and not old.setup:
            added["setup"] = new.setup
        if new.start and not old.start:
            added |= new.model_dump(include={"start", "http"})
        return load_suite(base.config, self._env, added) if added else base

    @cached_property
    def _tree(self) -> BaseTree:
        root = self._cleanup.enter_context(self._open_tree())
        add_submodules(root, self._working_tree)
        return BaseTree(root, self._working_tree)

    @cached_property
    def _loaded(self) -> Suite | Baseline:
        """The base's suite or, where it has none that loads, the baseline that follows from that."""
        if (self._tree.root / self._config).exists():
            configs = [self._config]
        else:
            # A suite whose file has moved must not pass for a new one.
            configs = _removed_suites(self._tree.root, self._working_tree)
        if not configs:
            return Baseline(None, (NewSuite(),))
        if len(configs) > 1:
            return _unusable(f"this change deletes or moves the suites {name_list(configs)}.")
        config = self._tree.root / configs[0]
        try:
            settings, _ = load_settings(config, Project.at(config.parent))
            if isinstance(settings.target, AppSettings) and settings.target.watch:  # which may name ignored files
                self._tree.add_ignored_files()
            return load_suite(config, self._env)
        except ConfigError as error:
            return _unusable("its suite cannot be loaded.", cause=str(error))


async def _first_trials(side: BaseSide, stored: Run | None) -> Run:
    """Runs each of the base's cases. Raises NotApart if that reached the change's code."""
    options = replace(side.options, baseline_trials=1)  # the cases that move are run again
    listeners = Listeners(side.tree.working_tree) if side.suite.target.runs_code else None
    if listeners and listeners.ports:  # a reused answer would not show where it came from
        options = replace(options, cache=False)
        stored = None
    try:
        return (await evaluate_in_full(side.suite, options, stored)).candidate
    finally:
        _require_apart(side.tree.refused_imports(), listeners.called() if listeners else [])


def _require_apart(refused_imports: list[str], called_ports: list[int]) -> None:
    if refused_imports:
        raise NotApart(
            f"The base imports {name_list(refused_imports)}, which is installed from this change's code, and "
            "evalfence could not find the base's own copy. Install the project with `--editable`, or install it in "
            "the target's `setup` command."
        )
    if called_ports:
        raise NotApart(
            f"The base's answers may come from the service on port {called_ports[0]}, which runs this change's code. "
            "Give the target a `start` command, and have your code call the port in the variable PORT."
        )


def _setup_advice(base: Suite) -> str:
    target = base.settings.target
    if isinstance(target, CodeSettings) and not target.setup:
        return " If the app must be built first, give the target a `setup` command."
    return ""


def _removed_suites(base_tree: Path, working_tree: Path) -> list[str]:
    """The suites' files that the base has and the working tree lacks."""
    listing = names(base_tree, "ls-files", "--", "*.yaml", "*.yml")
    removed = [name for name in listing if not (working_tree / name).exists()]
    return [name for name in removed if _is_suite_file(base_tree, name)]


def _is_suite_file(tree: Path, name: str) -> bool:
    try:
        settings = Project.at(tree).read_value(name, "config")
    except ConfigError:
        return False
    return isinstance(settings, dict) and {"name", "target"} <= settings.keys()


def _services(suite: Suite) -> tuple[object, ...]:
    """What identifies the model and the judges that a suite calls."""
    target = suite.target.info
    return target.label, target.replay, set(suite.grading.infos)


def _unusable(why: str, base: Suite | None = None, cause: str = "") -> Baseline:
    """The baseline of a base that cannot be evaluated. `why` is published, so an error's message goes in `cause`."""
    policy = base.settings.gate if base else None
    return Baseline(None, (BaseUnusable(why, detail=cause),), policy=policy)
