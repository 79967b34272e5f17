name: evalfence on the runner
description: The same gate with no container, for targets that need the job's own packages, tools or services.

inputs:
  config:
    description: The suite's file, or several, one to a line.
    default: evalfence.yaml
  github-token:
    description: The token for baselines, the comment and the status. Targets and graders never see it.
    default: ${{ github.token }}
  mode:
    description: "`gate` fails the job on a block or an error. `report` comments and never fails."
    default: gate
  accept-label:
    description: The label that lets a block through, when someone with write access adds it.
    default: accept-regression
  comment:
    description: "`false` posts no comment. The report is still in the job's summary."
    default: "true"
  case-text:
    description: "`false` keeps inputs, outputs and graders' reasons out of the comment, summary and log."
    default: "true"
  trials:
    description: Run every case this often. By default 3 in a baseline, and as often as the verdict needs on a pull request.
  concurrency:
    description: The most calls at once. By default it is found as the run goes.
  max-cost:
    description: US dollars. The job ends in an error before it spends more.
  max-minutes:
    description: The job ends in an error once its calls have taken this long.
  requirements:
    description: A pip requirements file for your targets and graders, installed apart from evalfence.
  interpreter:
    description: The Python for targets and graders that name none.
  compare-with:
    description: A tag, or `latest-release`, to compare with in place of the base branch.
  baseline-workflow:
    description: The file name of the workflow that records baselines, if it is not this one.
  wait-seconds:
    description: How long to wait for a baseline that is still being recorded. By default 120, or 1800 where the base cannot be evaluated on the spot.
  skip-drafts:
    description: "`true` makes no calls for a draft. Its job fails until it is ready for review."
    default: "false"
  retention-days:
    description: How long reports, shards and the runs of pull requests are kept.
    default: "7"
  baseline-retention-days:
    description: How long baselines are kept. By default as long as the repository allows.
  shard:
    description: "`I/N` runs one part of the cases and uploads it. It gives no verdict."
  merge-shards:
    description: The number of shards that earlier jobs of this run uploaded. This job joins them and gives the verdict.
  models:
    description: For an experiment, the models to try, separated by commas or lines.
  prompts:
    description: For an experiment, the prompt files to try, separated by commas or lines.
  judge:
    description: For an experiment, the file of a pairwise judge that rates each variant against the baseline.
  recheck-judges:
    description: "`true` asks the suite's calibrated judges about their sentinel rows again, and fails if one has drifted."
    default: "false"
  pull-request:
    description: On a dispatch, the number of a pull request from a fork or Dependabot to run the gate for.

outputs:
  verdict:
    description: "`allow`, `block` or `error`."
  score:
    description: The overall score, from 0 to 1. Empty where nothing was evaluated.
  baseline-score:
    description: The baseline's score on the same cases.
  change:
    description: The score less the baseline's.
  margin:
    description: The largest overall drop that does not block.
  scores:
    description: Each category's score or, with several suites, each suite's, as a JSON object.
  report-path:
    description: The folder of the reports, from the workspace.
  json-path:
    description: The verdict as JSON, from the workspace.
  cheapest:
    description: After an experiment, the cheapest variant that passes the gate.

runs:
  using: node24
  main: launch.mjs
