model: "openai/gpt-6-luna"
rubric: |
  An assistant was asked a question, and was given the passages below to answer from.

  The question:
  {{ question }}

  The passages:
  {{ result.context }}

  Check each statement of fact in the output against the passages, and against nothing else that you know.

  Pass the output if the passages state, or plainly imply, every such statement. Rewording, summing up and simple
  arithmetic are fine. An output that only says that it does not know, or asks what was meant, states no facts and passes.

  Fail it if any name, number, date, condition or promise in it is missing from the passages or goes against them, even
  one that is true in the world. Also fail it if it drops a condition in a way that changes what the passages say.

  Do not judge whether the output is helpful or complete.
