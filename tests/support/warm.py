"""Imported by the server that the Action's steps are forked from, to do once what each step would do again."""

import gc
import importlib

from evalfence.files.run_file import encode_run
from evalfence.graders.judge.settings import JudgeSettings
from evalfence.suite.settings import SuiteSettings
from tests.report import verdicts

SLOW_IMPORTS = [
    "evalfence.clients.models.transport",
    "evalfence.github.action.main",
    "genai_prices",
    "github",
    "httpcore",
    "psutil",
    "rapidfuzz",
    "scipy.special",
]

for name in SLOW_IMPORTS:
    importlib.import_module(name)
SuiteSettings.model_rebuild()
JudgeSettings.model_rebuild()
verdict = verdicts.block()
verdicts.page(verdict)  # which compiles the templates
list(encode_run(verdict.candidate))  # which builds the run file's schema
gc.freeze()  # a collection in a fork would copy every page of memory
