// Bundles the command into one file: loading hundreds of modules would take most of the start-up time.
import { copyFileSync, cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const FOR_NODE = {
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  bundle: true,
  platform: "node",
  target: "node20",
  format: "cjs",
  supported: { "dynamic-import": false },
  logLevel: "warning",
};

/** Of the packages that a bundle holds. */
function writeLicenses(target, { inputs }) {
  const folders = new Set(
    Object.keys(inputs).flatMap((file) => file.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+/) ?? []),
  );
  const licenses = [...folders].flatMap((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(`${folder}/package.json`, "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    return [`${name} ${version} (${license})`, ...files.map((file) => readFileSync(`${folder}/${file}`, "utf8"))];
  });
  writeFileSync(target, licenses.join("\n\n"));
}

// The AWS SDK's releases from 2027 need Node 22, and pinning it would not pin its own dependencies. So the package
// carries the versions of the lock file, in a file that is loaded only for S3.
const { metafile } = await build({ ...FOR_NODE, entryPoints: { s3: "@aws-sdk/client-s3" }, metafile: true });
const bundledS3 = {
  name: "bundled-s3",
  setup: ({ onResolve }) =>
    onResolve({ filter: /^@aws-sdk\/client-s3$/ }, () => ({ path: "./s3.cjs", external: true })),
};

writeLicenses("dist/s3.licenses.txt", metafile);

await build({
  ...FOR_NODE,
  entryPoints: { cli: "src/cli/main.ts", library: "src/library/index.ts" },
  plugins: [bundledS3],
  // These stay outside so that they load only when a command needs them.
  external: [
    "@duckdb/node-bindings",
    "@redis/client",
    "bcrypt",
    "fastify",
    "fs-native-extensions",
    "mysql2",
    "pg",
    "pg-copy-streams",
    "pino",
    "prom-client",
    "zod",
  ],
});

copyFileSync("src/library/api.ts", "dist/library.d.cts");

const ui = await build({
  entryPoints: { console: "src/ui/main.tsx" },
  outdir: "dist/ui",
  bundle: true,
  minify: true,
  metafile: true,
  logLevel: "warning",
});
writeLicenses("dist/ui.licenses.txt", ui.metafile);
cpSync("src/ui/static", "dist/ui", { recursive: true });
