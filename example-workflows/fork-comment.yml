# Goes beside evals.yml. It comments for pull requests whose own job may not. Give it no model keys.
name: Eval comment
on: # zizmor: ignore[dangerous-triggers] it runs nothing of the pull request's, and reads its report as data
  workflow_run:
    workflows: [Evals]
    types: [completed]
permissions: {}
jobs:
  comment:
    # On the job, since a runner builds the Action's image before it reads any step's `if`.
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]')
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # the report
      pull-requests: write # the comment
      statuses: read # a dispatch's verdict
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
