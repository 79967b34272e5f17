# In place of evals.yml, for a Python project that uv manages.
name: Evals
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  push:
    branches: [main, "release/**"]
permissions:
  contents: read
  actions: read # baselines
  pull-requests: write # the comment
  statuses: write # the verdict
concurrency: # a push cancels its pull request's older run, and nothing cancels a baseline
  group: ${{ github.workflow }}-${{ github.event.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}
jobs:
  evals:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: pipx install uv
      - run: uv sync --locked
      - run: echo "$PWD/.venv/bin" >> "$GITHUB_PATH" # your code gets the first `python` on the PATH
      - uses: OWNER/evalfence/host@v1
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
