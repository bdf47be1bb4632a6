// Bundles the command into one file: loading hundreds of modules would take most of the start-up time.
import { copyFileSync, cpSync } from "node:fs";
import { build } from "esbuild";

await build({
  entryPoints: { cli: "src/cli/main.ts", library: "src/library/index.ts" },
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  // These stay outside so that they load only when a command needs them.
  external: [
    "@aws-sdk/client-s3",
    "@duckdb/node-bindings",
    "@redis/client",
    "bcrypt",
    "fastify",
    "mysql2",
    "pg",
    "pg-copy-streams",
    "pino",
    "prom-client",
    "zod",
  ],
  supported: { "dynamic-import": false },
  logLevel: "warning",
});

copyFileSync("src/library/api.ts", "dist/library.d.cts");

await build({
  entryPoints: ["src/ui/main.ts", "src/ui/styles/console.css"],
  entryNames: "console",
  outdir: "dist/ui",
  bundle: true,
  logLevel: "warning",
});
cpSync("src/ui/static", "dist/ui", { recursive: true });
