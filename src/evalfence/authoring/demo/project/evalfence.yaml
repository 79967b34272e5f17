name: invoices
cases: invoices.yaml
target:
  python: extract.py:extract
  watch: [extract.py]
graders:
  - type: json_schema
    schema:
      type: object
      required: [number, total]
      properties:
        number: {type: string}
        total: {type: number}
  - type: exact
    field: total
