name: evalfence on the runner
description: The same gate with no container, for targets that need the job's own packages, tools or services.

inputs:
  config:
    description: The suite's file.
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
    value: ${{ steps.publish.outputs.verdict }}
  score:
    description: The overall score, from 0 to 1. Empty where nothing was evaluated.
    value: ${{ steps.publish.outputs.score }}
  baseline-score:
    description: The baseline's score on the same cases.
    value: ${{ steps.publish.outputs.baseline-score }}
  change:
    description: The score less the baseline's.
    value: ${{ steps.publish.outputs.change }}
  margin:
    description: The largest overall drop that does not block.
    value: ${{ steps.publish.outputs.margin }}
  scores:
    description: Each category's score, as a JSON object.
    value: ${{ steps.publish.outputs.scores }}
  report-path:
    description: The folder of the reports, from the workspace.
    value: ${{ steps.publish.outputs.report-path }}
  json-path:
    description: The verdict as JSON, from the workspace.
    value: ${{ steps.publish.outputs.json-path }}
  cheapest:
    description: After an experiment, the cheapest variant that passes the gate.
    value: ${{ steps.publish.outputs.cheapest }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.11"
        update-environment: false # the job's own Python stays first on the PATH
    - id: install
      shell: bash
      run: '"$SETUP_PYTHON" -I "$GITHUB_ACTION_PATH/install.py"'
      env:
        SETUP_PYTHON: ${{ steps.python.outputs.python-path }}
    - id: evaluate
      shell: bash
      run: '"$EVALFENCE_PYTHON" -I -X utf8 -m evalfence action evaluate'
      env:
        EVALFENCE_PYTHON: ${{ steps.install.outputs.evalfence }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_MODE: ${{ inputs.mode }}
        INPUT_ACCEPT_LABEL: ${{ inputs.accept-label }}
        INPUT_CASE_TEXT: ${{ inputs.case-text }}
        INPUT_TRIALS: ${{ inputs.trials }}
        INPUT_CONCURRENCY: ${{ inputs.concurrency }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MAX_MINUTES: ${{ inputs.max-minutes }}
        INPUT_REQUIREMENTS: ${{ inputs.requirements }}
        INPUT_INTERPRETER: ${{ inputs.interpreter || steps.install.outputs.job }}
        INPUT_COMPARE_WITH: ${{ inputs.compare-with }}
        INPUT_BASELINE_WORKFLOW: ${{ inputs.baseline-workflow }}
        INPUT_WAIT_SECONDS: ${{ inputs.wait-seconds }}
        INPUT_SKIP_DRAFTS: ${{ inputs.skip-drafts }}
        INPUT_RETENTION_DAYS: ${{ inputs.retention-days }}
        INPUT_BASELINE_RETENTION_DAYS: ${{ inputs.baseline-retention-days }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MERGE_SHARDS: ${{ inputs.merge-shards }}
        INPUT_MODELS: ${{ inputs.models }}
        INPUT_PROMPTS: ${{ inputs.prompts }}
        INPUT_JUDGE: ${{ inputs.judge }}
        INPUT_RECHECK_JUDGES: ${{ inputs.recheck-judges }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
    # A script gets no runtime token, so it cannot upload.
    - if: steps.evaluate.outputs.upload1-artifact
      uses: actions/upload-artifact@v7
      continue-on-error: ${{ steps.evaluate.outputs.upload1-needed != 'true' || inputs.mode == 'report' }}
      with:
        name: ${{ steps.evaluate.outputs.upload1-artifact }}
        path: ${{ steps.evaluate.outputs.folder }}/upload1
        retention-days: ${{ steps.evaluate.outputs.upload1-days }}
        if-no-files-found: error
        overwrite: true
    - if: steps.evaluate.outputs.upload2-artifact
      uses: actions/upload-artifact@v7
      continue-on-error: ${{ steps.evaluate.outputs.upload2-needed != 'true' || inputs.mode == 'report' }}
      with:
        name: ${{ steps.evaluate.outputs.upload2-artifact }}
        path: ${{ steps.evaluate.outputs.folder }}/upload2
        retention-days: ${{ steps.evaluate.outputs.upload2-days }}
        if-no-files-found: error
        overwrite: true
    - if: steps.evaluate.outputs.report-artifact
      uses: actions/upload-artifact@v7
      continue-on-error: ${{ steps.evaluate.outputs.report-needed != 'true' || inputs.mode == 'report' }}
      with:
        name: ${{ steps.evaluate.outputs.report-artifact }}
        path: ${{ steps.evaluate.outputs.folder }}/report
        retention-days: ${{ steps.evaluate.outputs.report-days }}
        if-no-files-found: error
        overwrite: true
    - id: publish
      shell: bash
      run: '"$EVALFENCE_PYTHON" -I -X utf8 -m evalfence action publish'
      env:
        EVALFENCE_PYTHON: ${{ steps.install.outputs.evalfence }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_MODE: ${{ inputs.mode }}
