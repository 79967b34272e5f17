# Goes beside evals.yml. The table is in the run's summary.
name: Eval experiment
on:
  workflow_dispatch:
    inputs:
      models:
        description: Models to try, as provider/name, separated by commas
      prompts:
        description: Prompt files to try, separated by commas
permissions:
  contents: read
  actions: read # baselines
jobs:
  experiment:
    if: inputs.models || inputs.prompts
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: OWNER/evalfence@v1
        with:
          models: ${{ inputs.models }}
          prompts: ${{ inputs.prompts }}
          baseline-workflow: evals.yml
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
