/** The `skein` command. Each subcommand loads its code only when it runs, which keeps `skein -e` quick. */
import { Command, CommanderError, Option } from "commander";
import { describeError } from "../client/error-text.ts";
import { parseByteSize, parseHttpUrl, parsePortNumber, wholeNumberParser } from "../config/option-values.ts";
import { PRODUCT_VERSION } from "../config/version.ts";
import { ENGINE_COMMAND } from "../library/messages.ts";
import { MAX_ADVISED_NODES } from "../sql/limits.ts";
import { DIALECT_NAMES } from "../sql/syntax/advice.ts";
import { didYouMean } from "../types/suggestions.ts";
import {
  collectValues,
  flagParser,
  withConnectionFlags,
  withEngineFlags,
  withListenFlags,
  withNodeFlags,
} from "./flags.ts";
import { OUTPUT_FORMATS } from "./output/formats.ts";

const USAGE_ERROR = 2;

const exitWith = (code: number): void => {
  process.exitCode = code;
};

const program = new Command("skein")
  .description("A distributed SQL engine. Without -e, -f or a command, it opens a shell.")
  .version(PRODUCT_VERSION)
  .enablePositionalOptions()
  .exitOverride()
  .option("-e, --execute <sql>", "run statements, and exit", collectValues)
  .addOption(
    new Option("-f, --file <file>", "run a file of statements, and exit").argParser(collectValues).conflicts("execute"),
  )
  .addOption(
    new Option("--output-format <format>", "how results are written").choices(OUTPUT_FORMATS).default("table"),
  );

withListenFlags(withEngineFlags(program.command("server"), 0), "8080")
  .option("--pg-port <n>", "also serve PostgreSQL's protocol on this port", flagParser(parsePortNumber))
  .description("start a coordinator that serves Trino's client protocol")
  .action(async (flags) => exitWith(await (await import("./serve.ts")).runServer(flags)));

withListenFlags(withNodeFlags(program.command("worker")), "any free one")
  .description("join a cluster; SKEIN_CLUSTER_SECRET must hold its secret")
  .option("--etc <dir>", "the folder of config.properties, for TLS")
  .requiredOption("--coordinator <url>", "the coordinator to join", flagParser(parseHttpUrl))
  .action(async (flags) => exitWith(await (await import("./serve.ts")).runWorker(flags)));

const advise = program
  .command("advise")
  .description("advise on keys, partitions, sort keys and second layouts, for a workload or from their data alone")
  .option("--workload <file>", "a file of statements; - is standard input (default: the query history)")
  .option(
    "--nodes <n>",
    "the cluster's size (default: its workers, or 4 for one)",
    flagParser(wholeNumberParser(2, MAX_ADVISED_NODES)),
  )
  .addOption(
    new Option("--dialect <engine>", "whose rules and statements to use").choices(DIALECT_NAMES).default("skein"),
  )
  .option(
    "--replication-budget <size>",
    "how much data may be replicated (default: a tenth of it)",
    flagParser(parseByteSize),
  )
  .option(
    "--storage-budget <size>",
    "how much disk second layouts may take (default: a quarter of what the tables do)",
    flagParser(parseByteSize),
  )
  .addOption(
    new Option("--output-format <format>", "how the advice is written").choices(["text", "json"]).default("text"),
  )
  .option("--apply", "run the statements, in one transaction")
  .addOption(
    new Option("--verify", "set what the applied advice promised beside what was measured since").conflicts([
      "apply",
      "workload",
      "nodes",
      "dialect",
      "replicationBudget",
      "storageBudget",
    ]),
  );

withConnectionFlags(advise).action(async (flags) => {
  if (flags.apply && flags.dialect !== "skein")
    advise.error("error: --apply runs only the statements of --dialect skein");
  exitWith(await (await import("./advise.ts")).runAdvise(flags));
});

for (const [direction, description] of [
  ["backup", "copy the warehouse into a new folder, or bring its backup there up to date"],
  ["restore", "copy a backup, or any warehouse's folder, into an empty warehouse"],
] as const) {
  program
    .command(direction)
    .description(description)
    .argument("<folder>", "the backup")
    .option("--data <dir>", "where the warehouse is, unless --etc says otherwise", ".skein")
    .option("--etc <dir>", "the folder that has catalog/warehouse.properties")
    .action(async (folder, flags) => exitWith(await (await import("./backup.ts")).runCopy(direction, folder, flags)));
}

program
  .command("check")
  .description("verify the warehouse or a backup: its metadata, and every file's size and checksum")
  .argument("[folder]", "a backup, or any warehouse's folder (default: the warehouse)")
  .option("--data <dir>", "where the warehouse is, unless --etc says otherwise", ".skein")
  .option("--etc <dir>", "the folder that has catalog/warehouse.properties")
  .option("--repair", "first add missing checksums, quarantine strays, and bring back files that are needed")
  .option("--accept-loss", "repair, and go on without the commits that the metadata has lost")
  .action(async (folder, flags) => exitWith(await (await import("./check.ts")).runCheck(folder, flags)));

program
  .command("demo")
  .description("take a short tour of a local cluster of three workers")
  .action(async () => exitWith(await (await import("./demo.ts")).runDemo()));

program
  .command(ENGINE_COMMAND, { hidden: true })
  .action(async () => (await import("../library/engine-host.ts")).runEngineProcess());

withConnectionFlags(program)
  .helpCommand(true)
  .allowExcessArguments()
  .hook("preSubcommand", () => {
    const early = program.options.find((option) => program.getOptionValueSource(option.attributeName()) === "cli");
    if (early) program.error(`error: write the command first, and ${early.long} after it`);
  })
  .action(async (flags) => {
    const [word] = program.args;
    const commands = program.commands.map((command) => command.name());
    if (word !== undefined) {
      program.error(`error: unknown command '${word}'${didYouMean(word, commands) || ". Run SQL with -e or -f"}`);
    }
    exitWith(await (await import("./query.ts")).runQueries(flags));
  });

// Whoever writes learns of a closed pipe from the write itself.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

program
  .parseAsync()
  .catch((error: unknown) => {
    if (error instanceof CommanderError) return exitWith(error.exitCode === 0 ? 0 : USAGE_ERROR);
    process.stderr.write(describeError(error));
    exitWith(1);
  })
  // Exit once what was written has left, without waiting for idle connections to time out.
  .then(() => process.stdout.write("", () => process.stderr.write("", () => process.exit())));
