name: help-centre
cases: cases.yaml
target:
  python: app.py:answer
  watch: [prompt.md, articles.json]
  # Where each part stands in what `answer` returns:
  output: text
  context: sources
graders:
  - {type: retrieval, k: 2, expected_field: articles}
  - {type: contains, expected_field: says}
  # Shown and not counted, until you calibrate it on your own labels.
  - {type: judge, judge: judges/faithful.yaml, trust: advisory}
