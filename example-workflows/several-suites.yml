# In place of evals.yml. The suites get one comment and one verdict, and each has its own baseline.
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
      - uses: OWNER/evalfence@v1
        with:
          config: |
            evals/invoices/evalfence.yaml
            evals/support/evalfence.yaml
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
