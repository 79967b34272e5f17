prompts: ["Say {{word}}", "Tell {{word}}"]
providers: [file://provider.cjs]
tests:
  - description: greets
    vars: {word: hello}
    metadata: {category: manners}
    assert: [{type: contains, value: Say}]
  - description: greets
    vars: {word: hello}
    assert: [{type: javascript, value: "0.5"}]
  - vars: {word: [busy, broken]}
    assert: [{type: contains, value: Say}]
  - vars: {word: unchecked}
