/**
 * Machines on a bridge. Each has its own network namespace, and its own disk at the same path, so that nodes share no
 * address and no folder. They speak TLS, and clients need a password.
 */
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { networkInterfaces, tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline, Transform } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { SKEIN_COMMAND } from "../../../bench/server-process.ts";
import { RemoteClient } from "../../../src/client/remote.ts";
import { newSession } from "../../../src/config/session.ts";
import { newAuthority, passwordLines, passwordOf, writeEtc } from "../../support/security.ts";
import { writeWarehouseCatalog } from "../../support/shared-warehouse.ts";

const HUB = "10.0.0.1";
const PORT = 8443;
export const DISK = "/mnt";

const shell = (script) => execFileSync("sh", ["-ec", script]);

/** Lets the machines reach a server that listens on this process's loopback. */
async function relay(port) {
  const server = createServer({ noDelay: true }, (socket) =>
    pipeline(socket, connect({ port, host: "127.0.0.1", noDelay: true }), socket, () => {}),
  );
  await once(server.listen(port, HUB), "listening");
  return server;
}

/** Passes each chunk on after a while, and holds none back for another. */
function delayed(milliseconds) {
  return new Transform({
    transform(chunk, _, next) {
      setTimeout(() => this.push(chunk), milliseconds);
      next();
    },
    flush: (next) => void setTimeout(next, milliseconds),
  });
}

/** Answers at `front` for the machine at `address`, as if it were far away. Not every Linux has `tc`'s netem. */
async function relayWithDelay(front, address, roundTripMs) {
  shell(`ip address add ${front}/24 dev hub`);
  const server = createServer({ noDelay: true }, (socket) => {
    const far = connect({ port: PORT, host: address, noDelay: true });
    pipeline(socket, delayed(roundTripMs / 2), far, delayed(roundTripMs / 2), socket, () => {});
  });
  await once(server.listen(PORT, front), "listening");
  return server;
}

/**
 * `properties` are those of the coordinators' warehouse, whose URLs lead to servers on loopback. `config` has lines for
 * every node.
 */
export async function startNetwork(properties = {}, config = []) {
  if (Object.keys(networkInterfaces()).join() !== "lo") throw new Error("Run this with npm run test:shared");
  // Without an address of its own, a bridge takes a cable's, and machines lose it for seconds when that one is pulled.
  shell(`ip link add hub address 02:00:00:00:00:01 type bridge; ip address add ${HUB}/24 dev hub; ip link set hub up`);
  const urls = Object.values(properties).filter((value) => value.includes("127.0.0.1"));
  const relays = await Promise.all(urls.map((url) => relay(Number(new URL(url).port))));
  const catalog = Object.fromEntries(
    Object.entries(properties).map(([key, value]) => [key, value.replace("127.0.0.1", HUB)]),
  );
  const authority = await newAuthority();
  const removers = [];
  let made = 1;

  async function machine(args, { diskSize = undefined, roundTripMs = 0 } = {}) {
    const [address, cable] = [`10.0.0.${++made}`, `cable${made}`];
    const front = roundTripMs > 0 ? `10.0.0.${100 + made}` : address;
    if (roundTripMs > 0) relays.push(await relayWithDelay(front, address, roundTripMs));
    const isCoordinator = args[0] === "server";
    const passwords = isCoordinator ? passwordLines("test") : undefined;
    const etc = writeEtc({
      keystore: await authority.issue(front),
      truststore: authority.certificate,
      passwords,
      config,
    });
    if (isCoordinator) writeWarehouseCatalog(etc, catalog);
    const disk = mkdtempSync(join(tmpdir(), "skein-disk-"));
    const mount = diskSize ? `mount -t tmpfs -o size=${diskSize} disk ${DISK}` : `mount --bind ${disk} ${DISK}`;
    // The namespaces last as long as this process, which ends with the test's.
    const holder = spawn("unshare", ["--net", "--mount", "sh", "-ec", `${mount}; echo; exec cat`]);
    await once(holder.stdout, "data");
    const enter = ["--target", String(holder.pid), "--net", "--mount"];
    const inside = (script) => execFileSync("nsenter", [...enter, "sh", "-ec", script], { encoding: "utf8" });
    shell(`ip link add ${cable} type veth peer name eth0 netns ${holder.pid}; ip link set ${cable} master hub up`);
    inside(`ip address add ${address}/24 dev eth0; ip link set eth0 up; ip link set lo up`);
    const url = `https://${address}:${PORT}`;
    const flags = ["--host", address, "--port", String(PORT), "--etc", etc, "--data", `${DISK}/data`];
    if (roundTripMs > 0) flags.push("--advertise", front);
    const env = { ...process.env, TMPDIR: DISK, SKEIN_CLUSTER_SECRET: "a secret for these machines" };
    let [node, exit, log] = [undefined, undefined, ""];

    const self = {
      url,
      address,
      caFile: join(etc, "ca.pem"),
      inside,
      log: () => log,
      isRunning: () => node.exitCode === null && node.signalCode === null,
      signal: (name) => node.kill(name),
      /** Packets vanish without an answer, as when a switch fails. */
      setReachable: (isOn) => shell(`ip link set ${cable} ${isOn ? "master hub" : "nomaster"}`),
      /** Calls to the other fail at once, and those under way break off. */
      setRoute: (other, isOn) =>
        inside(
          isOn
            ? `ip route delete unreachable ${other.address}`
            : `ip route add unreachable ${other.address}; ss --kill dst ${other.address} 2>&1`,
        ),
      /** Breaks off the calls that it is answering. */
      resetCalls: () => inside(`ss --kill state established sport = ${PORT} 2>&1`),
      async start() {
        const command = [process.execPath, SKEIN_COMMAND, ...args, ...flags, "--threads", "1", "--end-with-stdin"];
        node = spawn("nsenter", [...enter, ...command], { env });
        node.stderr.on("data", (text) => {
          log += text;
        });
        exit = once(node, "exit");
        await Promise.race([once(node.stdout, "data"), exit]);
        if (!self.isRunning()) throw new Error(`The node did not start: ${log}`);
      },
      async stop(signal = "SIGKILL") {
        node.kill(signal);
        await exit;
      },
      /** One statement, in a session of its own. A slow client pauses after each page of rows. */
      async rows(sql, choices = {}, pauseMs = 0) {
        const credentials = { password: passwordOf("test"), caFile: self.caFile };
        const client = new RemoteClient(new URL(url), newSession({ user: "test", ...choices }), credentials);
        const rows = [];
        try {
          for await (const page of client.execute(sql)) {
            for (const row of page.rows) rows.push(JSON.parse(row));
            if (pauseMs > 0 && page.rows.length > 0) await sleep(pauseMs);
          }
        } finally {
          await client.close();
        }
        return rows;
      },
      hasWorkers: (count) =>
        expect
          .poll(
            () => self.rows("SELECT count(*) FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'"),
            { timeout: 90_000 },
          )
          .toEqual([[count]]),
    };
    removers.push(async () => {
      await self.stop();
      shell(`ip link delete ${cable}`);
      holder.stdin.end();
      for (const folder of [etc, disk]) rmSync(folder, { recursive: true, force: true });
    });
    await self.start();
    return self;
  }

  return {
    coordinator: (workers, options = {}) => machine(["server", "--workers", String(workers)], options),
    worker: ({ url }, options = {}) => machine(["worker", "--coordinator", url], options),
    async remove() {
      await Promise.all(removers.map((remove) => remove()));
      for (const server of relays) server.close();
      shell("ip link delete hub");
    },
  };
}
