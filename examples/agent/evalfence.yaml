name: order-agent
cases: cases.yaml
target:
  python: agent.py:answer
  watch: [prompt.md] # with agent.py, all that the answers depend on
  # Where each part stands in what `answer` returns:
  output: text
  tool_calls: calls
  input_tokens: usage.input
  output_tokens: usage.output
  cost: cost
graders:
  - {type: tool_calls, expected_field: calls, ordered: true}
  - {type: contains, expected_field: says, categories: [status]}
gate:
  cost: {max_increase: 0.5}
