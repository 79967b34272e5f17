// A Node worker, for Node 20.6 or later. Its argument is the project's root, and `worker.py` describes the protocol.

import net from "node:net";
import { createInterface } from "node:readline";
import { load } from "./functions.mjs";
import { asJson, describe, readable } from "./replies.mjs";
import { currentCall, Timing } from "./timing.mjs";
import { Tracer } from "./tracer.mjs";

const IDLE_MILLISECONDS = 2; // a turn of the loop that takes longer shows that calls under way have work to do
const MOST_TURNS = 20; // of a busy loop, before the next call starts all the same

const root = process.argv.pop();
const { requests, write } = openChannel();
const isTraced = process.env.EVALFENCE_TRACE;
delete process.env.EVALFENCE_TRACE;
delete process.env.EVALFENCE_SOCKET;
const tracer = isTraced ? new Tracer(root) : null;
const functions = new Map();
const waiting = [];
let isStarting = false;
let loading = Promise.resolve();

function openChannel() {
  if (process.env.EVALFENCE_SOCKET) {
    const socket = new net.Socket({ fd: Number(process.env.EVALFENCE_SOCKET) });
    return { requests: socket, write: socket.write.bind(socket) };
  }
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = process.stderr.write.bind(process.stderr);
  return { requests: process.stdin, write };
}

function encode(request, reply) {
  return JSON.stringify({ id: request.id, ...reply }, asJson);
}

function send(request, reply) {
  sendLine(encode(request, reply));
}

function sendLine(line) {
  const reads = tracer?.news() ?? [];
  if (reads.length) write(`${JSON.stringify({ reads })}\n`);
  write(`${line}\n`);
}

async function loadFunction(request) {
  try {
    tracer?.notePins(request.file);
    const { call, missing } = await load(request.file, request.name);
    if (call) functions.set(request.function, call);
    // Any function may return a promise, and none says for sure how many parameters it has.
    send(request, call ? { is_async: true, takes_result: true } : { missing });
  } catch (error) {
    send(request, { ...describe(error, root), remedy: error?.remedy });
  }
}

function start(request) {
  const given = "inputs" in request ? [request.inputs] : [request.output, request.case, request.result];
  let isAnswered = false;
  const call = { timing: new Timing(), fail: (error) => answer(lineFor(describe(error, root))) };
  const lineFor = (reply) => encode(request, { ...reply, blocking: call.timing.blockingSeconds() });

  function answer(line) {
    if (isAnswered) return;
    isAnswered = true;
    sendLine(line);
  }

  // In a callback of its own, so that its first step is timed as the later ones are.
  currentCall.run(call, setImmediate, async () => {
    try {
      call.timing.start();
      const value = await functions.get(request.function)(...given);
      const latency = call.timing.latencySeconds();
      // Node reports a rejection that nothing awaits only after this step, and it must still fail the call.
      setImmediate(answer, lineFor({ value: readable(value), latency }));
    } catch (error) {
      call.fail(error);
    }
  });
}

/** Starts the waiting calls one by one. Calls under way go first, so that new ones do not slow them. */
async function startWaiting() {
  isStarting = true;
  while (waiting.length) {
    start(waiting.shift());
    for (let turn = 0; turn < MOST_TURNS; turn++) {
      const began = performance.now();
      await new Promise(setImmediate);
      if (performance.now() - began < IDLE_MILLISECONDS) break;
    }
  }
  isStarting = false;
}

function receive(line) {
  const request = JSON.parse(line);
  if (request.do === "load") {
    loading = loading.then(() => loadFunction(request));
  } else if (request.do === "call") {
    waiting.push(request);
    if (!isStarting) startWaiting();
  } else {
    for (const call of waiting.splice(0)) send(call, { withdrawn: true });
    send(request, {});
  }
}

/** An error that nothing caught fails the call that it came from, and no other. */
function onUncaught(error) {
  const call = currentCall.getStore();
  if (call) {
    call.fail(error);
  } else {
    console.error(error);
    process.exit(1);
  }
}

process.on("uncaughtException", onUncaught);
process.on("unhandledRejection", (error) => {
  // An app with a handler of its own lives on in production too.
  if (process.listenerCount("unhandledRejection") === 1) onUncaught(error);
});
createInterface({ input: requests })
  .on("line", receive)
  .on("close", () => process.exit());
