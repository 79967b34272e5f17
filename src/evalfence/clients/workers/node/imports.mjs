// A hook that reports each module that is imported, or looked for in vain. It may run in a thread of Node's own.

let port;

export function initialize(data) {
  port = data.port;
}

export async function resolve(specifier, context, next) {
  try {
    const resolved = await next(specifier, context);
    port.postMessage(resolved.url);
    return resolved;
  } finally {
    port.postMessage(lookedFor(specifier, context));
  }
}

/** The URL that a path was taken to mean. The name of a package gives none. */
export function lookedFor(specifier, context) {
  return /^(\.|\/|file:)/.test(specifier) && URL.canParse(specifier, context.parentURL)
    ? new URL(specifier, context.parentURL).href
    : "";
}
