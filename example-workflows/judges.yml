# Goes beside evals.yml. It fails when a provider has changed the model behind a calibrated judge.
name: Eval judges
on:
  schedule:
    - cron: "43 4 1 * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  recheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        with:
          recheck-judges: true
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
