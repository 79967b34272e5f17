prompts:
  - {raw: "{{say}}", label: plain}
  - {raw: "Please: {{say}}", label: polite}
providers: [openai:chat:parrot]
tests:
  - {vars: {say: hello}, metadata: {category: greetings}, assert: [{type: equals, value: hello}]}
  - {vars: {say: flaky}, assert: [{type: contains, value: flaky}]}
  - {vars: {say: outage}, assert: [{type: contains, value: outage}]}
  - {vars: {say: too long}, assert: [{type: contains, value: long}]}
  - {vars: {say: no checks}}
  - {vars: {say: tool}, assert: [{type: is-json}]}
  - {vars: {say: judge down}, assert: [{type: not-llm-rubric, value: Is rude, provider: "openai:chat:down"}]}
