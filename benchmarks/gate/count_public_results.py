"""Writes public_counts.json, the tables that the benchmark draws from. Usage: count_public_results.py DATA_FOLDER

The folder holds `prompt-rewrites`, `cruxeval` and `llm-stability`, each with a `scores.csv`. Only counts are kept.
"""

import csv
import json
import sys
from collections import Counter, defaultdict
from itertools import combinations
from pathlib import Path
from statistics import fmean

CREDIT = {
    "prompt-rewrites": "github.com/Narabzad/prompt-sensitivity-relevance-judgements at e0fd2ec. Its authors collected "
    "and ran the prompts. The labels are those of the TREC 2020 Deep Learning track's assessors. No licence is stated.",
    "cruxeval": "github.com/crux-eval/crux-eval.github.io at bbca815, by the CRUXEval team. MIT licence.",
    "llm-stability": "github.com/breckbaldwin/llm-stability at c089c02, by Breck Baldwin and co-authors "
    "(arXiv:2408.04667). Apache-2.0 licence.",
}


def read(folder, name):
    with (folder / name / "scores.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def pass_rates(rows):
    """For each system, the pass rate of each case."""
    trials = defaultdict(lambda: defaultdict(list))
    for row in rows:
        trials[row["system"]][row["case_id"]].append(float(row["score"]))
    return {
        system: [round(fmean(cases[case]), 2) for case in sorted(cases)]  # the same order for every system
        for system, cases in trials.items()
    }


def table(*columns):
    """A row for each combination of values, which ends with the number of cases that have it."""
    return [[*values, count] for values, count in sorted(Counter(zip(*columns, strict=True)).items())]


def count(folder):
    answers = {(row["model"], row["prompt"]): list(map(int, row["scores"])) for row in read(folder, "prompt-rewrites")}
    strong = {prompt: scores for (model, prompt), scores in answers.items() if model == "gpt-4o"}
    crux = pass_rates(read(folder, "cruxeval"))
    stability = pass_rates(read(folder, "llm-stability"))
    equal = [table(a, b) for a, b in combinations(strong.values(), 2) if abs(fmean(a) - fmean(b)) < 0.01]
    smaller = [
        table(strong[prompt], scores)
        for (_, prompt), scores in answers.items()
        if prompt in strong and fmean(strong[prompt]) - fmean(scores) >= 0.08
    ]
    turbo = "gpt-4-turbo-2024-04-09"
    return {
        "credit": CREDIT,
        "changes": {
            "equal prompt": equal,
            "small model": smaller,
            "equal model": [table(crux["gpt-4-0613_temp0.2"], crux["gpt-4o_temp0.2"])],
            "older model": [table(crux["gpt-4-0613_temp0.2"], crux["gpt-3.5-turbo-0613_temp0.2"])],
            "no reasoning": [table(crux[f"{turbo}+cot_temp0.2"], crux[f"{turbo}_temp0.2"])],
        },
        "pass_rates": [table(crux["gpt-4-0613_temp0.8"]), table(stability["gpt-4o"])],
        "prompts": len(strong),
        "prompts_passed": table(map(sum, zip(*strong.values(), strict=True))),
    }


if __name__ == "__main__":
    counts = count(Path(sys.argv[1]))
    lines = [f"{json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in counts.items()]
    Path(__file__).with_name("public_counts.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
