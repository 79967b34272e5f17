name: ticket-routing
cases:
  path: tickets.csv
  columns: {expected: category} # the label is both the answer and the slice
target:
  model: openai/gpt-6-luna
  system: prompt.md
  messages: text
graders:
  - type: exact
    ignore_case: true
