/** No container engine runs these files in the tests. They are checked against schemas, and against the product. */
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { validate } from "dockerfile-utils";
import { Deployment } from "kubernetes-models/apps/v1/Deployment";
import { ConfigMap } from "kubernetes-models/v1/ConfigMap";
import { Service } from "kubernetes-models/v1/Service";
import { expect, onTestFinished, test } from "vitest";
import { parseAllDocuments } from "yaml";
import { startNodeProcess } from "../../bench/server-process.ts";
import { ask, newAuthority, passwordLines } from "../support/security.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const dockerfile = readFileSync("Dockerfile", "utf8");
const objects = parseAllDocuments(readFileSync("deploy/kubernetes.yaml", "utf8")).map((document) => document.toJS());
const ofKind = (wanted) => objects.filter(({ kind }) => kind === wanted);
const pods = ofKind("Deployment").map(({ spec }) => spec.template);

test("the Dockerfile is valid, copies what the build makes, and starts the command", () => {
  expect(validate(dockerfile)).toEqual([]);
  const copied = [...dockerfile.matchAll(/^COPY --from=build \/build\/(\S+) /gm)].map(([, name]) => name);
  expect(copied.filter(existsSync)).toEqual(["package.json", "node_modules", "bin", "dist"]);
  const { bin, version } = JSON.parse(readFileSync("package.json", "utf8"));
  expect(dockerfile).toContain(`ENTRYPOINT ["node", "/opt/skein/${bin.skein}"]`);
  expect(statSync(bin.skein).isFile()).toBe(true);
  expect(pods.map(({ spec }) => spec.containers[0].image)).toEqual([`skein:${version}`, `skein:${version}`]);
});

test("the manifests fit Kubernetes' schemas, and each service finds its pod's ports", () => {
  for (const object of objects) new ({ ConfigMap, Service, Deployment })[object.kind](object).validate();
  for (const { spec } of ofKind("Service")) {
    const chosen = pods.filter(({ metadata }) => JSON.stringify(metadata.labels) === JSON.stringify(spec.selector));
    const ports = chosen.flatMap((pod) => pod.spec.containers[0].ports.map(({ name }) => name));
    expect(ports).toEqual(expect.arrayContaining(spec.ports.map(({ targetPort }) => targetPort)));
  }
});

test("plain processes with the pods' flags and settings form a cluster, and answer its probes", async () => {
  const authority = await newAuthority();
  const root = temporaryFolder({
    "etc/skein-files/node.pem": await authority.issue(),
    "etc/skein-files/password.db": passwordLines("admin"),
  }).replaceAll("\\", "/");
  const [{ data }] = ofKind("ConfigMap");
  mkdirSync(`${root}/etc/skein`);
  let coordinator;
  const probes = [];
  for (const { spec } of pods) {
    const [{ args, livenessProbe, readinessProbe }] = spec.containers;
    // The warehouse's settings need S3 and PostgreSQL, so here it keeps its default place.
    const items = spec.volumes[0].configMap.items.filter((item) => !item.path.startsWith("catalog/"));
    for (const { key, path } of items)
      writeFileSync(`${root}/etc/skein/${path}`, data[key].replaceAll("=/", `=${root}/`));
    const local = { port: 0, "pg-port": 0, host: "127.0.0.1", advertise: "127.0.0.1", coordinator };
    const flags = args.map((flag) => {
      const [, name, value] = /^--(.*?)=(.*)$/.exec(flag) ?? [];
      return name ? `--${name}=${local[name] ?? value.replace(/^\//, `${root}/`)}` : flag;
    });
    const node = await startNodeProcess([...flags, "--threads=1"], { SKEIN_CLUSTER_SECRET: "a secret for this test" });
    onTestFinished(() => node.stop());
    coordinator ??= node.url;
    probes.push(...[livenessProbe, readinessProbe].map(({ httpGet }) => node.url + httpGet.path));
  }
  const statuses = () => Promise.all(probes.map(async (url) => (await ask(url, { ca: authority.certificate })).status));
  await expect.poll(statuses, { interval: 500 }).toEqual([200, 200, 200, 200]);
});
