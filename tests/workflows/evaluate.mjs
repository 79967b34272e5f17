// Evaluates a workflow's expression with GitHub's own evaluator, once for each `github` context on stdin.
import { readFileSync } from "node:fs";
import { Evaluator, Lexer, Parser, data } from "../runners/node_modules/@actions/expressions/dist/index.js";

const { tokens } = new Lexer(process.argv[2]).lex();
const expression = new Parser(tokens, ["github"], []).parse();
for (const github of JSON.parse(readFileSync(0, "utf8"))) {
  const context = JSON.parse(JSON.stringify({ github }), data.reviver);
  console.log(new Evaluator(expression, context).evaluate().coerceString());
}
