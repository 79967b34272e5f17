// A library's help desk: a tool loop over OpenAI's Chat Completions API.

import { readFileSync } from "node:fs";
import { TOOLS } from "./tools";

interface ToolCall {
  id: string;
  function: { name: string; arguments: string };
}

interface Message {
  role: string;
  content: string | null;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

const MODEL = "gpt-6-luna";
const MAX_TURNS = 6;
const PROMPT = readFileSync(new URL("../prompt.md", import.meta.url), "utf8");
const PARAMETERS = { type: "object", properties: { loan: { type: "string" } }, required: ["loan"] };

async function complete(messages: Message[]): Promise<Message> {
  const tools = Object.entries(TOOLS).map(([name, { description }]) => ({
    type: "function",
    function: { name, description, parameters: PARAMETERS },
  }));
  const response = await fetch(`${process.env.OPENAI_BASE_URL || "https://api.openai.com/v1"}/chat/completions`, {
    method: "POST",
    headers: { Authorization: `Bearer ${process.env.OPENAI_API_KEY}`, "Content-Type": "application/json" },
    body: JSON.stringify({ model: MODEL, messages, tools, reasoning_effort: "none" }),
  });
  if (!response.ok) {
    // By the status, evalfence knows to try again after a 429 or a 5xx.
    throw Object.assign(new Error(await response.text()), { status: response.status });
  }
  return (await response.json()).choices[0].message;
}

export async function answer({ message }: { message: string }) {
  const messages: Message[] = [
    { role: "system", content: PROMPT },
    { role: "user", content: message },
  ];
  const calls: ToolCall[] = [];
  for (let turn = 0; turn < MAX_TURNS; turn++) {
    const reply = await complete(messages);
    if (!reply.tool_calls?.length) return { text: reply.content ?? "", calls };
    messages.push(reply);
    for (const call of reply.tool_calls) {
      const result = TOOLS[call.function.name].run(JSON.parse(call.function.arguments).loan);
      messages.push({ role: "tool", tool_call_id: call.id, content: JSON.stringify(result) });
      calls.push(call);
    }
  }
  throw new Error(`no answer after ${MAX_TURNS} turns`);
}
