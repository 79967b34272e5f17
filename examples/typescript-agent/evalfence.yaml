name: library-agent
cases: cases.yaml
target:
  node: src/agent.ts:answer
  output: text
  tool_calls: calls
graders:
  - {type: tool_calls, ordered: true}
  - {type: node, function: "checks.ts:claimsOnlyWhatItDid"}
