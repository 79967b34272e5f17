// The host action. It is JavaScript because the runner gives a script no token for uploading artifacts.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { install } from "./install.mjs";

const CANNOT_EVALUATE = 3;

try {
  const python = await install();
  // -I keeps the checkout's files, and the job's PYTHONPATH, from standing in for our imports.
  const child = spawn(python, ["-I", "-X", "utf8", join(import.meta.dirname, "run.py")], { stdio: "inherit" });
  // The runner signals only this process when a job is cancelled.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => child.kill(signal));
  const [code] = await once(child, "exit");
  process.exitCode = code ?? CANNOT_EVALUATE;
} catch (error) {
  const reportOnly = process.env.INPUT_MODE?.trim().toLowerCase() === "report";
  console.log(`::${reportOnly ? "warning" : "error"}::evalfence could not be installed. ${error.message}`);
  process.exitCode = reportOnly ? 0 : CANNOT_EVALUATE;
}
