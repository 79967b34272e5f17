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

/** What a function returned, ready for `asJson`. It throws where JSON would hold nothing of it. */
export function readable(returned) {
  const value = typeof returned?.toJSON === "function" && !Buffer.isBuffer(returned) ? returned.toJSON() : returned;
  if (value === undefined) throw unfit("nothing");
  if (typeof value === "function" || typeof value === "symbol") throw unfit(`a ${typeof value}`);
  if (value instanceof Error) throw value;
  if (value instanceof Uint8Array) throw unfit("bytes");
  if (!hasFields(value)) return value;
  // The Vercel AI SDK's result has its `text` in a getter, and so has each of its `steps` its `toolCalls`.
  const fields = { ...withGetters(value) };
  for (const [name, field] of Object.entries(fields)) {
    if (Array.isArray(field)) fields[name] = field.map(withGetters);
  }
  return fields;
}

/** Whether JSON holds it as an object of its own fields. */
function hasFields(value) {
  if (typeof value !== "object" || value === null || value instanceof Error) return false;
  return !(value.toJSON || Symbol.iterator in value || isStream(value));
}

/** An instance's fields, with what its getters give. Any other value stays as it is. */
function withGetters(value) {
  if (!hasFields(value) || value.constructor === Object) return value;
  const fields = { ...value };
  let owner = Object.getPrototypeOf(value);
  while (owner && owner !== Object.prototype) {
    for (const [name, { get }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
      try {
        if (get) fields[name] = JSON.parse(JSON.stringify(value[name], asJson));
      } catch {
        // A getter may refuse, or give what JSON cannot hold. It is left out, as JSON would leave it.
      }
    }
    owner = Object.getPrototypeOf(owner);
  }
  return fields;
}

/** A replacer that keeps JSON from silently turning a value into `null` or `{}`. */
export function asJson(key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw unfit(value);
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set || ArrayBuffer.isView(value)) return Array.from(value);
  if (value instanceof Error) return headline(value);
  if (isStream(value)) throw unfit(`a ${value[Symbol.toStringTag] ?? "stream"}`, "read it to its end, and ");
  return value;
}

/** Whether its contents are still to come. */
function isStream(value) {
  const isIterator = typeof value.next === "function" && Symbol.iterator in value;
  return isIterator || Symbol.asyncIterator in value || ["Promise", "Response"].includes(value[Symbol.toStringTag]);
}

function unfit(what, firstStep = "") {
  return new TypeError(`the function returned ${what}; ${firstStep}return text or a JSON value`);
}
