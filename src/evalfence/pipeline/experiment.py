"""Tries other models and prompts against one baseline."""

from collections.abc import Sequence
from itertools import product
from typing import Any

from evalfence.errors import ConfigError
from evalfence.gate.experiment import Experiment, Variant
from evalfence.pipeline.baseline.source import Baseline
from evalfence.pipeline.check import check
from evalfence.pipeline.preference import pairwise_judge, preferences
from evalfence.pipeline.record import record
from evalfence.pipeline.session import Options
from evalfence.records.run import Run
from evalfence.suite.load import Suite, load_suite
from evalfence.targets.prompted import ModelTargetSettings

MAX_VARIANTS = 20


async def experiment(
    suite: Suite,
    models: Sequence[str],
    prompts: Sequence[str],
    baseline: Run | None,
    options: Options,
    judge: str | None = None,
) -> Experiment:
    """Checks each model with each prompt. Without a stored run, the suite as it stands is the baseline.

    `judge` is the file of a pairwise judge, whose preferences are shown and decide nothing.
    """
    target = suite.settings.target
    if not isinstance(target, ModelTargetSettings):
        raise ConfigError(
            f"An experiment swaps the model or prompt of a `model` target, but this suite has a `{target.key}` target."
        )
    if not (models or prompts) or max(len(models), 1) * max(len(prompts), 1) > MAX_VARIANTS:
        raise ConfigError(
            f"Name at least one --model or --prompt to try. They may make at most {MAX_VARIANTS} combinations."
        )
    # All are loaded first, so that a slip in the last name costs nothing.
    suites = {}
    for model, prompt in product(models or [""], prompts or [""]):
        name = f"{model} with {prompt}" if model and prompt else model or prompt
        suites[name] = load_suite(suite.config, options.env, _target_changes(target, model, prompt))
    pairwise = pairwise_judge(judge, suite, options) if judge else None
    result = Experiment(await record(suite, options, baseline))
    for name, variant in suites.items():
        verdict = await check(variant, Baseline(result.baseline.candidate), options)
        if verdict.candidate:
            verdict.candidate.partial = "an experiment"
        rated = await preferences(pairwise, verdict, suite, options) if pairwise else None
        result.variants.append(Variant(name, verdict, rated))
    return result


def _target_changes(target: ModelTargetSettings, model: str, prompt: str) -> dict[str, Any]:
    """The target's settings that a variant replaces."""
    changes: dict[str, Any] = {"prompt": prompt} if prompt else {}
    if model and model != target.model:
        changes |= {"model": model, "price": None}
        if model.partition("/")[0].lower() != target.provider:  # its server and key are not this provider's
            changes |= dict.fromkeys(("base_url", "api_key_env", "headers", "api"))
    return changes
