name: invoice-extraction
cases: cases.yaml
target:
  model: anthropic/claude-haiku-5-5
  prompt: prompt.md
  attach: [document]
  output_schema: invoice.schema.json
graders:
  - {type: json_schema, schema: invoice.schema.json}
  # Each field is compared with the same field of `expected`, and has its own row in the report.
  - {type: exact, field: number}
  - {type: exact, field: issued}
  - {type: exact, field: currency}
  - {type: number, field: total}
