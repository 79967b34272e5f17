# In place of evals.yml, for an app that answers over HTTP. No step builds or starts it. The suite's file does,
# so that the base and the pull request each get their own:
#
#   target:
#     setup: npm run build
#     start: node dist/server.js --port $PORT
#     http: http://127.0.0.1:${PORT}/ask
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
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: npm ci
      - uses: OWNER/evalfence/host@v1
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
