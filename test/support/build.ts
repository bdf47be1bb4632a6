import { execFileSync } from "node:child_process";

/** Tests start the real command, so it is built from the current source before they run. */
export function setup(): void {
  execFileSync(process.execPath, ["scripts/build.mjs"], { stdio: "inherit" });
}
