"""Tells evals from ordinary tests by their names and their code, and gives the commands that would run them."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from evalfence.authoring.existing.packages import PYTHON_MANIFESTS, node_dependencies, node_packages, python_packages
from evalfence.authoring.existing.tree import Tree
from evalfence.clients.models.providers import PROVIDERS

# The release that the `tests` target is tested with.
_PROMPTFOO = "promptfoo@0.121"
_EVALS = re.compile(r"(?<![a-z])evals(?![a-z])", re.IGNORECASE)
# An interpreter and a spreadsheet evaluate too, so these count only where a model is used.
_PERHAPS_EVALS = re.compile(r"(?<![a-z])(eval|evaluations?)(?![a-z])", re.IGNORECASE)
_EVAL_LIBRARY = re.compile(
    r"^\s*(from|import) (deepeval|pydantic_evals|ragas|autoevals|openevals|agentevals|phoenix\.evals)\b"
    r"|mark\.langsmith\b|['\"](vitest-evals|autoevals|openevals|langsmith/(vitest|jest))['\"/]",
    re.MULTILINE,
)
_MARKER = re.compile(r"\bpytest\.mark\.((?:llm_)?evals?)\b")
_PYTHON_TEST = re.compile(r"test_.*\.py|.*_test\.py")
_NODE_TEST = re.compile(r".*\.(test|spec|eval)\.[cm]?[jt]sx?")
_PROMPTFOO_CONFIG = re.compile(r".*promptfoo-?config.*\.(ya?ml|json|[cm]?[jt]s)|(.*\.)?promptfoo\.ya?ml")
_SOURCE = re.compile(r".*\.(py|[cm]?[jt]sx?|toml)|package\.json|.*requirements.*\.txt|\.env\.(example|sample|template)")
_KEY_OF_LIBRARY = {
    "OPENAI_API_KEY": re.compile(r"(?<![a-z])(openai|deepeval|autoevals)(?![a-z])"),
    "ANTHROPIC_API_KEY": re.compile(r"(?<![a-z])(anthropic|claude[-_]agent[-_]sdk)(?![a-z])"),
    "GEMINI_API_KEY": re.compile(r"google[-./_](genai|generative-?ai)|google:gemini"),
    "GOOGLE_GENERATIVE_AI_API_KEY": re.compile(r"@ai-sdk/google['\"]"),
    "OPENROUTER_API_KEY": re.compile(r"openrouter:"),
}
_OTHER_KEYS = ("CLAUDE_CODE_OAUTH_TOKEN", "MISTRAL_API_KEY", "GROQ_API_KEY", "COHERE_API_KEY", "DEEPSEEK_API_KEY")
MODEL_KEYS = {*_KEY_OF_LIBRARY, *_OTHER_KEYS, *(name for each in PROVIDERS.values() for name in each.key_envs)}


class EvalFiles:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree

    @cached_property
    def model_keys(self) -> list[str]:
        """The keys that the code names, and those of the model libraries that it uses."""
        keys = set()
        for path in self._tree.files:
            if _SOURCE.fullmatch(path.name) or _PROMPTFOO_CONFIG.fullmatch(path.name):
                text = self._tree.text(path)
                keys |= {name for name in MODEL_KEYS if name in text}
                keys |= {name for name, library in _KEY_OF_LIBRARY.items() if library.search(text)}
        return sorted(keys)

    def names_evals(self, text: str, has_key: bool = False) -> bool:
        return bool(_EVALS.search(text) or (_PERHAPS_EVALS.search(text) and (has_key or self.model_keys)))

    def are_evals(self, path: Path) -> bool:
        """Whether the path has tests, and each file of them uses an eval library."""
        tests = [test for test in self._tests if test.is_relative_to(path)]
        return bool(tests) and all(_EVAL_LIBRARY.search(self._tree.text(test)) for test in tests)

    @cached_property
    def _tests(self) -> list[Path]:
        files = self._tree.files
        return [path for path in files if _PYTHON_TEST.fullmatch(path.name) or _NODE_TEST.fullmatch(path.name)]

    def commands(self) -> Iterator[tuple[list[str], Path]]:
        """A command for each suite that the files show, with the folder that it starts in."""
        yield from self._pytest_commands()
        yield from self._node_commands()
        for config in self._tree.files:
            if _PROMPTFOO_CONFIG.fullmatch(config.name):
                home = self._home(config, "package.json")
                is_installed = "promptfoo" in node_dependencies(self._tree, home)
                start = (
                    [*node_packages(self._tree, home).launcher, "promptfoo"] if is_installed else ["npx", _PROMPTFOO]
                )
                yield [*start, "eval", "-c", config.relative_to(home).as_posix()], home

    def _pytest_commands(self) -> Iterator[tuple[list[str], Path]]:
        for home, tests in self._by_home(_PYTHON_TEST, *PYTHON_MANIFESTS).items():
            arguments = self._eval_paths(tests, home)
            markers = {name for test in tests for name in _MARKER.findall(self._tree.text(test))}
            if not arguments and any(map(self.names_evals, markers)):
                arguments = ["-m", " or ".join(sorted(markers))]
            if arguments:
                yield [*python_packages(self._tree, home).launcher, "pytest", *arguments], home

    def _node_commands(self) -> Iterator[tuple[list[str], Path]]:
        for home, tests in self._by_home(_NODE_TEST, "package.json").items():
            runner = next((name for name in ("vitest", "jest") if name in node_dependencies(self._tree, home)), None)
            if runner is None:
                continue
            start = [
                *node_packages(self._tree, home).launcher,
                *(["vitest", "run"] if runner == "vitest" else ["jest"]),
            ]
            configs = sorted(home.glob(f"{runner}*config*"))
            own_configs = [path.name for path in configs if self.names_evals(path.name)]
            if own_configs:
                yield [*start, "--config", own_configs[0]], home
                continue
            # Neither runner loads `x.eval.ts` unless its config says so. Other tools use that name too.
            if not any(".eval." in self._tree.text(path) for path in configs):
                tests = [test for test in tests if test.suffixes[-2] != ".eval"]
            paths = self._eval_paths(tests, home)
            if paths:
                yield [*start, *paths], home

    def _by_home(self, pattern: re.Pattern[str], *manifests: str) -> dict[Path, list[Path]]:
        homes = defaultdict(list)
        for test in self._tests:
            if pattern.fullmatch(test.name):
                homes[self._home(test, *manifests)].append(test)
        return homes

    def _home(self, path: Path, *manifests: str) -> Path:
        """The folder of the package that a file belongs to, or else the one that init runs in."""
        manifest = self._tree.nearest(path.parent, *manifests)
        # A requirements file among the evals is theirs, and the app is further up.
        if manifest and manifest.suffix == ".txt" and self.names_evals(manifest.parent.name):
            manifest = self._tree.nearest(manifest.parent.parent, *manifests)
        if manifest and manifest.is_relative_to(self._tree.folder):
            return manifest.parent
        return self._tree.folder

    def _eval_paths(self, tests: list[Path], home: Path) -> list[str]:
        """The folders that hold only evals, so that new files are run too, and the other files of evals."""
        paths = set()
        for test in tests:
            inner = test.relative_to(home)
            if "unit" in inner.parts:  # as tests/unit/evals, which tests the code of the evals
                continue
            named = [folder for folder in inner.parents if self.names_evals(folder.name)]
            if named:
                paths.add(named[-1])
            elif _EVAL_LIBRARY.search(self._tree.text(test)):
                paths.add(inner.parent if self.are_evals(test.parent) else inner)
            elif _EVALS.search(test.name) or (".eval." in test.name and self.model_keys):
                paths.add(inner)
        return sorted(path.as_posix() for path in paths if not paths.intersection(path.parents))
