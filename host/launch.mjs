// The host action. It is JavaScript because the runner gives a script no token for uploading artifacts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { install } from "./install.mjs";

const CANNOT_EVALUATE = 3;
const REPORT_ONLY = process.env.INPUT_MODE?.trim().toLowerCase() === "report";

/** Runs the Action with this Python, and returns its exit code. */
async function runAction(python) {
  // -I keeps the checkout's files, and the job's PYTHONPATH, from standing in for our imports.
  const child = spawn(python, ["-I", "-X", "utf8", join(import.meta.dirname, "run.py")], { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      // The runner cancels a job by signalling only this process. On Windows it signals the whole console,
      // and `kill` would end the child before it had saved its answers.
      if (process.platform !== "win32") child.kill(signal);
    });
  }
  const [code, signal] = await once(child, "exit");
  if (signal) throw new Error(`It was ended by ${signal}, as when the runner is out of memory.`);
  return code;
}

try {
  const code = await runAction(await install());
  process.exitCode = REPORT_ONLY ? 0 : code;
} catch (error) {
  console.log(`::${REPORT_ONLY ? "warning" : "error"}::evalfence could not run. ${error.message}`);
  process.exitCode = REPORT_ONLY ? 0 : CANNOT_EVALUATE;
}
