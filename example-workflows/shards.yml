# In place of evals.yml, for a suite that is too slow for one machine. Require `evals`: a shard gives no verdict.
name: Evals
on:
  pull_request:
    types: [opened, synchronize, reopened, edited, labeled, unlabeled]
  merge_group:
  push:
    branches: [main, "release/**"]
permissions: {}
concurrency: # a push cancels its pull request's older run, and nothing cancels a baseline
  group: ${{ github.workflow }}-${{ github.event.number || github.run_id }}
  cancel-in-progress: ${{ github.event.action == 'synchronize' }}
jobs:
  shard:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # baselines
      pull-requests: read # labels
      statuses: read # an earlier verdict
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        with:
          shard: ${{ matrix.index }}/4
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
  evals:
    needs: shard
    if: always() # GitHub counts a skipped job as passed
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # baselines
      pull-requests: write # the comment
      statuses: write # the verdict
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        with:
          merge-shards: 4
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - name: Fail if a shard failed
        if: needs.shard.result != 'success'
        run: exit 1
