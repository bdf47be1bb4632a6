// Makes a fresh clone runnable: installs the packages if they are missing, and builds.
import { execSync } from "node:child_process";
import { existsSync } from "node:fs";

execSync(existsSync("node_modules/esbuild") ? "npm run --silent build" : "npm ci", { stdio: "inherit" });
