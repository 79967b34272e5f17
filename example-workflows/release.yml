# Goes beside evals.yml, with the config and the ruleset in release/.
name: Release evals
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
    branches: ["release/**"]
  merge_group:
    branches: ["release/**"]
  push:
    branches: ["release/**"]
permissions:
  contents: read
  actions: read # baselines
  pull-requests: write # the comment
  statuses: write # the verdict
concurrency: # a push cancels its pull request's older run, and nothing cancels a baseline
  group: ${{ github.workflow }}-${{ github.event.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}
jobs:
  release-evals:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        with:
          config: evalfence.release.yaml
          compare-with: latest-release
          trials: 5
          accept-label: accept-release-regression
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
