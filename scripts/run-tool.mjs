// Bundles the benchmarks and runs them: Node 20 cannot run TypeScript.
import { createRequire } from "node:module";
import { build } from "esbuild";

await build({
  entryPoints: ["bench/main.ts"],
  outfile: ".bench/main.cjs",
  bundle: true,
  platform: "node",
  target: "node20",
  external: ["@duckdb/node-bindings"],
  logLevel: "warning",
});
createRequire(import.meta.url)("../.bench/main.cjs");
