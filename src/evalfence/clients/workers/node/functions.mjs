// Imports the user's functions from ES modules, CommonJS and TypeScript.

import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const NEEDS_COMPILING = /\.([cm]?ts|[jt]sx)$/;
const ADD_TSX = "Add tsx to the project (`npm install --save-dev tsx`)";

/** Gives `call`, the function, or else `missing`, the names that there are. `name` may have dots. */
export async function load(file, name) {
  const exported = await importFile(file);
  const path = name.split(".");
  // Node finds only some of CommonJS's exports by name, and has them all under `default`.
  let found = path[0] in exported ? exported : exported.default ?? exported;
  if (name === "default" && found.default?.__esModule) found = found.default;
  let owner;
  for (const [depth, step] of path.entries()) {
    owner = found;
    found = owner[step];
    if (found == null || (depth === path.length - 1 && typeof found !== "function")) {
      const names = depth ? namesOf(owner) : [...namesOf(exported), ...namesOf(exported.default ?? {})];
      return { missing: [...new Set(names)].map((each) => [...path.slice(0, depth), each].join(".")) };
    }
  }
  return { call: found.bind(owner) };
}

function namesOf(owner) {
  const prototype = Object.getPrototypeOf(owner);
  const isInstance = prototype && prototype !== Object.prototype && prototype !== Function.prototype;
  const methods = isInstance ? Object.getOwnPropertyNames(prototype) : [];
  return [...Object.keys(owner), ...methods].filter((name) => !["constructor", "module.exports"].includes(name));
}

async function importFile(file) {
  const needsCompiling = NEEDS_COMPILING.test(file);
  const tsx = needsCompiling ? findTsx(file) : null;
  if (tsx) await import(pathToFileURL(tsx)); // which registers it, for `import` and `require`
  try {
    return await import(pathToFileURL(file));
  } catch (error) {
    if (needsCompiling && !tsx && error instanceof Error) error.remedy = remedyWithoutTsx(error);
    throw error;
  }
}

function findTsx(file) {
  try {
    return createRequire(file).resolve("tsx");
  } catch {
    return null;
  }
}

function remedyWithoutTsx(error) {
  if (!process.features.typescript && error.code === "ERR_UNKNOWN_FILE_EXTENSION") {
    return `Node ${process.versions.node} cannot run TypeScript by itself. ${ADD_TSX}, or use Node 22.18 or later.`;
  }
  if (error instanceof SyntaxError || /^ERR_(UNSUPPORTED|UNKNOWN_FILE|MODULE_NOT_FOUND)/.test(error.code)) {
    return `Node by itself only strips types, and needs each import's full file name. ${ADD_TSX}, or mend the file.`;
  }
}
