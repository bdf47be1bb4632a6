import { isIP } from "node:net";
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseBytes, parsePort } from "../config/units.ts";
import type { OutputFormat } from "./output/formats.ts";

export interface NodeFlags {
  readonly data: string;
  readonly threads?: number;
  readonly memory?: number;
}

export interface EngineFlags extends NodeFlags {
  readonly workers: number;
  readonly etc?: string;
  readonly files?: string;
}

export interface ConnectionFlags extends EngineFlags {
  readonly server?: URL;
  readonly caFile?: string;
  readonly catalog?: string;
  readonly schema?: string;
  readonly user?: string;
  readonly timezone?: string;
  readonly session?: Readonly<Record<string, string>>;
}

export interface QueryFlags extends ConnectionFlags {
  readonly execute?: readonly string[];
  readonly file?: readonly string[];
  readonly outputFormat: OutputFormat;
}

export interface ListenFlags {
  readonly host: string;
  readonly advertise?: string;
  readonly etc?: string;
  readonly port?: number;
  readonly pgPort?: number;
  readonly endWithStdin?: boolean;
}

/** More processes than this on one machine are a slip of the finger. */
const MAX_LOCAL_WORKERS = 256;
const MAX_THREADS = 4096;
const MIN_MEMORY_BYTES = 2 ** 20;

function argumentParser<T>(expected: string, parse: (text: string) => T | undefined): (text: string) => T {
  return (text) => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`Expected ${expected}.`);
    return value;
  };
}

export const wholeNumberParser = (least: number, most: number): ((text: string) => number) =>
  argumentParser(`a whole number from ${least} to ${most}`, (text) =>
    /^\d+$/.test(text) && Number(text) >= least && Number(text) <= most ? Number(text) : undefined,
  );

export const parseHttpUrl = argumentParser("a URL such as http://127.0.0.1:8080", (text) => {
  const url = /^\w+:\/\//.test(text) ? text : `http://${text}`;
  return /^https?:/i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
});

const parseHostName = argumentParser("a host's name or address, without a port", (text) =>
  isIP(text) || /^[\w.-]+$/.test(text) ? text : undefined,
);

export const parseThreadCount = wholeNumberParser(1, MAX_THREADS);
export const workerCountParser = (least: number): ((text: string) => number) =>
  wholeNumberParser(least, MAX_LOCAL_WORKERS);

export const parseMemorySize = argumentParser("a size such as 512MB or 8GB", (text) => {
  const bytes = parseBytes(text) ?? 0;
  return bytes >= MIN_MEMORY_BYTES ? Math.floor(bytes) : undefined;
});

export const parseByteSize = argumentParser("a size such as 0, 512MB or 8GB", (text) =>
  text === "0" ? 0 : parseBytes(text),
);

export const parsePortNumber = argumentParser("0 to 65535", parsePort);

export const collectValues = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

export function collectSessionProperty(
  pair: string,
  earlier: Readonly<Record<string, string>> = {},
): Record<string, string> {
  const cut = pair.indexOf("=");
  if (cut < 1) throw new InvalidArgumentError("Expected name=value.");
  return { ...earlier, [pair.slice(0, cut)]: pair.slice(cut + 1) };
}

export const withNodeFlags = (command: Command): Command =>
  command
    .option("--data <dir>", "where tables and working files are kept", ".skein")
    .option("--threads <n>", "threads to use (default: one per core)", parseThreadCount)
    .option("--memory <size>", "memory to use (default: 80% of the machine's)", parseMemorySize);

export const withEngineFlags = (command: Command, leastWorkers: number): Command =>
  withNodeFlags(command)
    .option("--workers <n>", "worker processes to start; 1 is this process", workerCountParser(leastWorkers), 1)
    .option("--files <dir>", "the folder to mount as the catalog 'files'")
    .option("--etc <dir>", "the folder of config.properties and catalog/*.properties");

export const withConnectionFlags = (command: Command): Command =>
  withEngineFlags(command, 1)
    .addOption(
      new Option("--server <url>", "use a running cluster")
        .argParser(parseHttpUrl)
        .conflicts(["data", "threads", "memory", "workers", "files", "etc"]),
    )
    .option(
      "--ca-file <file>",
      "the PEM certificates to trust for an https --server; SKEIN_PASSWORD holds the password",
    )
    .option("--catalog <name>", "the default catalog (default: warehouse)")
    .option("--schema <name>", "the default schema (default: public, in the warehouse)")
    .option("--session <name=value>", "set a session property; may be repeated", collectSessionProperty)
    .option("--user <name>", "the session's user (default: your login name)")
    .option("--timezone <zone>", "the session's time zone (default: this machine's)");

export const withListenFlags = (command: Command, defaultPort: string): Command =>
  command
    .option("--host <address>", "the address to listen on; any but loopback needs TLS and passwords", "127.0.0.1")
    .option("--advertise <host>", "the name or address at which other nodes reach this one", parseHostName)
    .option("--port <n>", `the port to listen on (default: ${defaultPort})`, parsePortNumber)
    .option("--end-with-stdin", "stop when standard input closes, as it does when a parent process ends");
