# Goes beside evals.yml. It takes a pull request's prompts and cases, and never its config or code.
name: Evals for a fork
on:
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of a pull request from a fork or Dependabot
        type: number
        required: true
permissions: {}
concurrency:
  group: ${{ github.workflow }}-${{ inputs.pull-request }}
jobs:
  fork:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: write # re-runs the pull request's own job, which adopts the verdict
      pull-requests: write # the comment
      statuses: write # the verdict
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        with:
          pull-request: ${{ inputs.pull-request }}
          baseline-workflow: evals.yml
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
