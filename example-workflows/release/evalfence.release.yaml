# The everyday suite's cases, target and graders, under a name of its own and a stricter gate.
name: tickets-release
cases: cases.jsonl
target:
  model: openai/gpt-6-luna
  prompt: prompt.md
graders:
  - type: exact
gate:
  alpha: 0.1 # catches smaller drops, and may block one harmless change in ten
  min_score: 0.9
  categories:
    refund: {min_score: 1.0}
  cost: {max_increase: 0.25}
