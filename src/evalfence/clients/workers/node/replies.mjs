// Turns what a function returned or threw into JSON.

import { pathToFileURL } from "node:url";
import { inspect } from "node:util";

// The codes and classes by which Node, fetch, axios and the model SDKs say that no reply came.
const DISCONNECTIONS = new Set([
  "APIConnectionError",
  "APIConnectionTimeoutError",
  "EAI_AGAIN",
  "ECONNREFUSED",
  "ECONNRESET",
  "EHOSTUNREACH",
  "ENETUNREACH",
  "ENOTFOUND",
  "EPIPE",
  "ETIMEDOUT",
  "UND_ERR_CONNECT_TIMEOUT",
  "UND_ERR_SOCKET",
]);
const TIMEOUTS = new Set([
  "APIConnectionTimeoutError",
  "ECONNABORTED",
  "ETIMEDOUT",
  "TimeoutError",
  "UND_ERR_BODY_TIMEOUT",
  "UND_ERR_CONNECT_TIMEOUT",
  "UND_ERR_HEADERS_TIMEOUT",
]);
const LONGEST_MESSAGE = 2000;

/** The reply for an error: its type and message, the last line of the user's code, and what kind it is. */
export function describe(error, root) {
  const chain = causes(error);
  const kinds = chain.flatMap((cause) => [cause.code, cause.name, cause.constructor?.name]);
  const statuses = chain.flatMap((cause) => [cause.status, cause.statusCode, cause.response?.status]);
  let message = chain.map(headline).join(", caused by ") || `${inspect(error)} was thrown`;
  if (message.length > LONGEST_MESSAGE) {
    // At a space, since part of a secret would escape the scrubber.
    message = message.slice(0, Math.max(0, message.lastIndexOf(" ", LONGEST_MESSAGE)));
  }
  return {
    error: message + place(error, root),
    status: statuses.find((status) => Number.isInteger(status) && status >= 400 && status < 600) ?? null,
    disconnected: kinds.some((kind) => DISCONNECTIONS.has(kind)),
    timed_out: kinds.some((kind) => TIMEOUTS.has(kind)),
  };
}

function causes(error) {
  const chain = [];
  while (error && typeof error === "object" && !chain.includes(error)) {
    chain.push(error);
    error = error.cause ?? error.lastError ?? error.errors?.[0];
  }
  return chain;
}

function headline(error) {
  if (error instanceof Error) return `${error.name}: ${error.message}`;
  return inspect(error, { breakLength: Infinity, maxStringLength: null });
}

function place(error, root) {
  const roots = [root, pathToFileURL(root).href];
  const ours = new URL(".", import.meta.url).href;
  const frames = String(error?.stack ?? "").split("\n");
  const isOwn = (frame) => roots.some((each) => frame.includes(each)) && !frame.includes("node_modules");
  const own = frames.find((frame) => /^\s+at /.test(frame) && isOwn(frame) && !frame.includes(ours));
  const found = own?.match(/([^/\\]+?)(\?.*)?:(\d+):\d+\)?$/);
  return found ? ` (${found[1]}:${found[3]})` : "";
}

/** A replacer that keeps JSON from silently turning a value into `null` or `{}`. */
export function asJson(key, value) {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  if (typeof value === "number" && !Number.isFinite(value)) throw unfit(value);
  if (value instanceof Promise || value?.[Symbol.asyncIterator] || value?.[Symbol.toStringTag] === "Response") {
    throw unfit(`a ${value[Symbol.toStringTag] ?? "stream"}`);
  }
  if (typeof value === "function" && key === "value") throw unfit("a function");
  return value;
}

function unfit(what) {
  return new TypeError(`the function returned ${what}; return text or a JSON value`);
}
