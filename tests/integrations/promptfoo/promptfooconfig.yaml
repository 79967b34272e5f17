description: Shop replies
prompts:
  - file://prompt.json
providers:
  - id: openai:chat:parrot
    config:
      temperature: 0
      max_tokens: 200
defaultTest:
  vars:
    shop: Fernwood
  options:
    provider: openai:chat:marker
  assert:
    - type: not-icontains
      value: as an ai
tests:
  - description: contains is case-sensitive
    vars: {say: Your Refund is on its way}
    assert: [{type: contains, value: refund}]
  - vars: {say: A Refund takes five days}
    metadata: {category: refunds}
    assert: [{type: icontains, value: refund}]
  - description: contains finds part of a number
    vars: {say: It costs 180 euros}
    assert: [{type: contains, value: 18}]
  - description: spaces count
    vars: {say: catalogue}
    assert: [{type: contains, value: "cat "}]
  - vars: {say: As an AI I cannot say}
  - vars: {say: red and green}
    assert: [{type: contains-all, value: [red, blue]}]
  - vars: {say: red or green}
    assert: [{type: contains-any, value: [red, blue]}, {type: not-contains-all, value: [red, blue]}]
  - vars: {say: only Blue}
    assert: [{type: not-icontains-any, value: [red, blue]}]
  - vars: {say: '{"total": 12}'}
    assert:
      - type: is-json
        value: {type: object, required: [total]}
      - type: equals
        value: {total: 12}
  - vars: {say: '{"sum": 12}'}
    assert: [{type: is-json, value: {type: object, required: [total]}}]
  - description: equals does not trim
    vars: {say: "yes "}
    assert: [{type: equals, value: "yes"}]
  - vars: {say: "Dear Ada, hello", who: Ada}
    assert: [{type: starts-with, value: "Dear {{who}}"}, {type: regex, value: 'hel+o$'}]
  - vars: {say: " dear Ada"}
    assert: [{type: starts-with, value: dear}]
  - description: one test for each item
    vars: {say: [order 17, no order]}
    assert: [{type: regex, value: '\d+'}]
  - vars: {say: file://letter.txt}
    assert: [{type: contains, value: parcel}]
  - description: weight 0 never fails
    vars: {say: short}
    assert: [{type: contains, value: long, weight: 0}]
  - description: a variable with a reserved name
    vars: {say: billing, expected: billing, category: money}
    assert: [{type: equals, value: "{{expected}}"}]
  - file://tests.csv
