# Goes beside evals.yml, under this name and with the same jobs. It looks for provider drift and renews the baseline.
# It is a file of its own, since GitHub turns off a public repository's scheduled workflow after 60 idle days.
name: Evals on a schedule
on:
  schedule:
    - cron: "17 3 * * 1"
permissions:
  contents: read
  actions: read # baselines
  pull-requests: read # who accepted a regression
  statuses: write # the verdict
jobs:
  evals:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
