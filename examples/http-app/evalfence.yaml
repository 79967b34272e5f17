name: help-desk
cases: cases.csv
target:
  start: python3 app.py $PORT
  http: http://127.0.0.1:${PORT}/ask
  body: {question: "{{ question }}"}
  input_tokens: usage.input_tokens
  output_tokens: usage.output_tokens
graders:
  - {type: contains, field: answer}
  - {type: exact, field: article, value: shipping, categories: [shipping], name: shipping article}
  - {type: exact, field: article, value: returns, categories: [returns], name: returns article}
  - {type: length, field: answer, max_words: 60}
