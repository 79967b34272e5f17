// Installs evalfence's packages apart from the job's own. uv finds a Python for them, or downloads one.
import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import http from "node:http";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

const HERE = import.meta.dirname;
const WINDOWS = process.platform === "win32";
const PYTHONS = "cpython>=3.11,<3.14"; // PyPy and the newest CPython may have no wheels in the lock file
const ATTEMPTS = 3;
const BRING_UV = "Put uv on the PATH in an earlier step.";
// The step's tokens, and the settings by which the job chooses the packages of its own app.
const NOT_FOR_INSTALLERS = /^(INPUT_.*|ACTIONS_.*|UV_(CONSTRAINT|OVERRIDE|EXCLUDE))$/;

/** Returns the path of evalfence's Python. The steps of a job install once. */
export async function install() {
  const home = join(process.env.RUNNER_TEMP, `evalfence-${sha256(HERE).slice(0, 12)}`);
  const venv = join(home, "venv");
  const python = join(venv, WINDOWS ? "Scripts/python.exe" : "bin/python");
  const installed = join(home, "installed");
  if (existsSync(installed)) return python;

  rmSync(home, { recursive: true, force: true });
  mkdirSync(home, { recursive: true });
  const hasUv = start("uv", ["--version"], home, "ignore").status === 0;
  const uv = hasUv ? "uv" : await downloadUv(home);
  // It runs outside the workspace, so it reads the machine's uv.toml, which may name a mirror, and not the project's.
  const options = ["--quiet", "--cache-dir", join(home, "cache")];
  const pinned = ["--only-binary", ":all:", "--require-hashes", "--no-deps", "-r", join(HERE, "../requirements.lock")];
  run(uv, ["venv", ...options, "--no-project", "--python", PYTHONS, venv], home);
  run(uv, ["pip", "install", ...options, "--python", python, ...pinned], home);
  writeFileSync(installed, "");
  return python;
}

/** Unpacks the release that uv.json pins, and returns the program's path. */
async function downloadUv(home) {
  const release = JSON.parse(readFileSync(join(HERE, "uv.json")));
  const platform = `${process.platform}-${process.arch}`;
  const archive = release.archives[platform];
  if (!archive) throw new Error(`No uv is pinned for ${platform}. ${BRING_UV}`);
  const url = `${release.url}/${archive.name}`;
  const content = await download(url);
  if (sha256(content) !== archive.sha256) throw new Error(`${url} does not have its pinned hash. ${BRING_UV}`);
  writeFileSync(join(home, archive.name), content);
  if (WINDOWS) {
    // Git's tar may come first on the PATH, and it reads no zip.
    run(join(process.env.SystemRoot, "System32/tar.exe"), ["-xf", archive.name], home);
  } else {
    run("tar", ["-xzf", archive.name, "--strip-components=1", "--no-same-owner"], home);
  }
  return join(home, "uv");
}

async function download(url) {
  http.setGlobalProxyFromEnv?.(); // a self-hosted runner's proxy, from Node 24.14 on
  for (let attempt = 1; ; attempt++) {
    try {
      const response = await fetch(url);
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      return Buffer.from(await response.arrayBuffer());
    } catch (error) {
      const reason = (error.cause ?? error).message;
      if (attempt === ATTEMPTS) throw new Error(`${url} cannot be downloaded (${reason}). ${BRING_UV}`);
      await sleep(attempt * 1000);
    }
  }
}

function run(program, args, home) {
  const done = start(program, args, home, "inherit");
  if (done.error) throw done.error;
  if (done.status !== 0) throw new Error(`Its install failed. See the message of ${basename(program)} above.`);
}

function start(program, args, home, stdio) {
  const kept = Object.entries(process.env).filter(([name]) => !NOT_FOR_INSTALLERS.test(name));
  // A Python that uv downloads goes with the job, and leaves nothing on a self-hosted runner.
  const env = { UV_PYTHON_INSTALL_DIR: join(home, "python"), ...Object.fromEntries(kept) };
  return spawnSync(program, args, { cwd: home, env, stdio });
}

function sha256(content) {
  return createHash("sha256").update(content).digest("hex");
}
