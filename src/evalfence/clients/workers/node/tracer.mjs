// Sees what the code in a worker imports and reads. It gives names alone, as `records.reads` describes them.

import childProcess from "node:child_process";
import fs from "node:fs";
import Module from "node:module";
import net from "node:net";
import path from "node:path";
import { fileURLToPath } from "node:url";
import workerThreads from "node:worker_threads";
import { lookedFor } from "./imports.mjs";

// Installed packages are not followed. The files that pin them stand in, with those that say how to read the source.
const PINS = ["package.json", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "tsconfig.json"];
const SYSTEM_FOLDERS = ["/dev", "/etc", "/proc", "/sys", "/usr"];
// What an import may add to a path. A file that is added later under such a name could take the module's place.
const ENDINGS = ["", ".js", ".json", ".ts", ".tsx"];
const FILE_READERS = ["access", "copyFile", "exists", "lstat", "readFile", "stat"];
const FOLDER_READERS = ["opendir", "readdir"];
const SPAWNS = ["exec", "execFile", "execFileSync", "execSync", "fork", "spawn", "spawnSync"];
// The compiler has a cache, a child process and variables for its own ends, whatever the app is.
const BYSTANDERS = /node_modules[\\/](tsx|esbuild|get-tsconfig)[\\/]/;
const OURS = new URL(".", import.meta.url).href;

const isWithin = (file, folder) => (file + path.sep).startsWith(folder + path.sep);
const listFolder = fs.readdirSync;

function isForABystander() {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Error.stackTraceLimit = 30;
  Error.prepareStackTrace = (_, sites) => sites.map((site) => site.getFileName());
  const files = new Error().stack;
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  const caller = files.find((file) => file && !file.startsWith("node:") && !file.startsWith(OURS));
  return BYSTANDERS.test(caller ?? "");
}

/** Has `listener` hear the arguments of each call of a method. What hangs on the method, as for `promisify`, stays. */
function listen(owner, name, listener) {
  const plain = owner[name];
  if (!plain) return;
  function traced(...given) {
    try {
      listener(...given);
    } catch {
      // An odd argument is for the call itself to refuse.
    }
    return plain.apply(this, given);
  }
  owner[name] = Object.defineProperties(traced, Object.getOwnPropertyDescriptors(plain));
}

/** Traces the whole process from when it is made. */
export class Tracer {
  #root;
  #seen = new Set();
  #news = [];
  #port;

  constructor(root) {
    this.#root = root;
    for (const name of ["NODE_OPTIONS", "NODE_PATH"]) this.#note(`variable:${name}`);
    this.#traceImports();
    this.#traceFiles();
    this.#traceUnseen();
    this.#traceVariables();
    Module.syncBuiltinESMExports();
  }

  /** What was read since it was last asked. */
  news() {
    while (this.#port) {
      const received = workerThreads.receiveMessageOnPort(this.#port);
      if (!received) break;
      this.#imported(received.message);
    }
    return this.#news.splice(0);
  }

  /** Notes the pins in each folder from a module's up to the root. */
  notePins(file) {
    for (let folder = path.dirname(file); isWithin(folder, this.#root); folder = path.dirname(folder)) {
      if (this.#seen.has(`pins:${folder}`)) return;
      this.#seen.add(`pins:${folder}`);
      for (const name of [...PINS, ...sharedConfigs(folder)]) this.#path("file", path.join(folder, name));
    }
  }

  #traceImports() {
    const required = (request, parent) => {
      if (/^[./]/.test(request) && parent?.path) this.#module(path.resolve(parent.path, request));
    };
    listen(Module, "_resolveFilename", required);
    listen(Module.prototype, "load", (file) => this.#module(file));
    if (Module.registerHooks) {
      const resolve = (specifier, context, next) => {
        this.#imported(lookedFor(specifier, context));
        const resolved = next(specifier, context);
        this.#imported(resolved.url);
        return resolved;
      };
      Module.registerHooks({ resolve });
    } else {
      const { port1, port2 } = new workerThreads.MessageChannel();
      this.#port = port1;
      Module.register("./imports.mjs", import.meta.url, { data: { port: port2 }, transferList: [port2] });
    }
  }

  #imported(url) {
    if (url.startsWith("file:")) this.#module(fileURLToPath(url));
  }

  #module(file) {
    if (this.#isInstalled(file)) return;
    const stem = file.replace(/\.[cm]?[jt]sx?$/, "");
    this.#path("file", file);
    for (const ending of ENDINGS) this.#path("file", stem + ending);
    this.notePins(file);
  }

  #traceFiles() {
    const reader = (kind) => (file) => {
      if (!this.#seen.has(`${kind}:${this.#name(file)}`) && !isForABystander()) this.#path(kind, file);
    };
    const lister = (folder, options) => {
      reader("folder")(folder);
      if (options?.recursive) this.#unseen("a search of folders");
    };
    // All that can be read later from a file that it has written is the app's own.
    const writer = (file) => this.#seen.add(`file:${this.#name(file)}`);
    const opener = (file, flags) => {
      if (/^w/.test(flags)) writer(file);
      else if (flags !== "a") reader("file")(file);
    };
    const listeners = {
      ...Object.fromEntries(FILE_READERS.map((name) => [name, reader("file")])),
      ...Object.fromEntries(FOLDER_READERS.map((name) => [name, lister])),
      open: opener,
      writeFile: writer,
      glob: () => this.#unseen("a search of folders"),
    };
    for (const [name, listener] of Object.entries(listeners)) {
      listen(fs, name, listener);
      listen(fs, `${name}Sync`, listener);
      listen(fs.promises, name, listener);
    }
    listen(process, "loadEnvFile", (file) => this.#path("file", file ?? ".env"));
  }

  #traceUnseen() {
    for (const name of SPAWNS) listen(childProcess, name, () => this.#unseen("a child process"));
    listen(childProcess.ChildProcess.prototype, "spawn", () => this.#unseen("a child process"));
    listen(process, "dlopen", () => this.#unseen("a native addon"));
    workerThreads.Worker = new Proxy(workerThreads.Worker, {
      construct: (...given) => {
        this.#unseen("a worker thread");
        return Reflect.construct(...given);
      },
    });
    listen(net.Socket.prototype, "connect", (first, second) => {
      const [options] = Array.isArray(first) ? first : [first];
      const host = typeof options === "object" ? options.host : second;
      const isLocal = options.path || typeof host !== "string" || /^(127\.|\[?::1|localhost|0\.0\.0\.0)/.test(host);
      if (isLocal) this.#unseen("a local service");
    });
  }

  #traceVariables() {
    const note = (read) => {
      if (!this.#seen.has(read) && !isForABystander()) this.#note(read);
    };
    const byName = (trap) => (env, name) => {
      if (typeof name === "string") note(`variable:${name}`);
      return Reflect[trap](env, name);
    };
    process.env = new Proxy(process.env, {
      get: byName("get"),
      has: byName("has"),
      getOwnPropertyDescriptor: byName("getOwnPropertyDescriptor"),
      set: (env, name, value) => Reflect.set(env, name, value),
      ownKeys: (env) => {
        note("environment:"); // a variable that is set later would show too
        return Reflect.ownKeys(env);
      },
    });
  }

  #unseen(reader) {
    if (!this.#seen.has(`unseen:${reader}`) && !isForABystander()) this.#note(`unseen:${reader}`);
  }

  #path(kind, file) {
    const name = this.#name(file);
    if (name && !this.#isInstalled(path.resolve(this.#root, name))) this.#note(`${kind}:${name}`);
  }

  /** The path from the root where it is within it, and otherwise the whole path. A descriptor has none. */
  #name(file) {
    if (!(typeof file === "string" || file instanceof URL || Buffer.isBuffer(file))) return "";
    const whole = path.resolve(file instanceof URL ? fileURLToPath(file) : String(file));
    if (!isWithin(whole, this.#root)) return whole;
    return path.relative(this.#root, whole).replaceAll(path.sep, "/") || ".";
  }

  /** Whether it belongs to a package, the system or this worker. The root may itself stand in such a folder. */
  #isInstalled(file) {
    if (isWithin(file, path.dirname(fileURLToPath(import.meta.url)))) return true;
    const isOwn = isWithin(file, this.#root);
    const parts = (isOwn ? path.relative(this.#root, file) : file).split(path.sep);
    return parts.includes("node_modules") || (!isOwn && SYSTEM_FOLDERS.some((folder) => isWithin(file, folder)));
  }

  #note(read) {
    if (this.#seen.has(read)) return;
    this.#seen.add(read);
    this.#news.push(read.toWellFormed()); // a run is stored as UTF-8
  }
}

/** The files in a folder that a tsconfig.json may extend. */
function sharedConfigs(folder) {
  try {
    return listFolder(folder).filter((name) => /^tsconfig\..+\.json$/.test(name));
  } catch {
    return []; // a module was looked for in a folder that is not there
  }
}
