/** The designs that each target engine allows. `ddl/` has the statements that make them. */

import type { PartitionField } from "../spi/partitions.ts";
import type { DialectName } from "../sql/syntax/advice.ts";
import type { SqlType } from "../types/sql-type.ts";
import { icebergSpec, icebergStatements } from "./ddl/iceberg.ts";
import { citusStatements, greenplumStatements, redshiftStatements } from "./ddl/postgres-kin.ts";
import { skeinStatements } from "./ddl/skein.ts";
import type { Copy, Key } from "./layout.ts";
import { clauseOf, type Layout } from "./layout.ts";
import type { TableFacts } from "./tables.ts";

export interface NamedCopy extends Copy {
  readonly name: string;
}

/** What is to become of a table. A part that is absent stays as it is. */
export interface TableChange {
  readonly table: TableFacts;
  readonly layout: Layout;
  readonly keepsLayout: boolean;
  readonly sortKey?: Key;
  readonly partition?: PartitionField;
  readonly added: readonly NamedCopy[];
  readonly dropped: readonly string[];
}

export interface TargetEngine {
  readonly engine: string;
  readonly maxKeyColumns: number;
  /** The key must be part of every primary and unique key, so a table that has one cannot be random. */
  readonly enforcesUniqueKeys: boolean;
  readonly updatesKeys: boolean;
  readonly hashesNull: boolean;
  readonly hasRandom: boolean;
  readonly hasReplicas: boolean;
  readonly hasSortKeys: boolean;
  /** `declared` partitions are listed ahead of the rows, so only ranges of time are advised. */
  readonly partitions: "automatic" | "declared" | "none";
  /** How its nearest thing to a second layout falls short of one. */
  readonly copyCaveat?: string;
  /** The types that its hash does not take. */
  readonly unhashedTypes?: readonly SqlType["kind"][];
  /** What the advice calls a layout, where that is not a DISTRIBUTED clause. */
  describe?(layout: Layout, nodes: number): string;
  /** Tables may share the first statement (CREATE SCHEMA), which should then run once. */
  statements(change: TableChange, nodes: number): string[];
}

const GREENPLUM_RULES = {
  maxKeyColumns: Infinity,
  enforcesUniqueKeys: true,
  updatesKeys: false,
  hashesNull: true,
  hasRandom: true,
  hasReplicas: true,
  hasSortKeys: true,
  partitions: "declared",
} as const;

const PLAIN_COPY = "a table that your queries must name, and that your loads must keep up to date";

export const TARGET_ENGINES: Readonly<Record<DialectName, TargetEngine>> = {
  skein: { ...GREENPLUM_RULES, engine: "Skein", partitions: "automatic", statements: skeinStatements },
  greenplum: {
    ...GREENPLUM_RULES,
    engine: "Greenplum",
    copyCaveat: "a materialized view that your queries must name, and that you must refresh",
    statements: greenplumStatements,
  },
  redshift: {
    ...GREENPLUM_RULES,
    engine: "Redshift",
    maxKeyColumns: 1,
    enforcesUniqueKeys: false,
    updatesKeys: true,
    partitions: "none",
    copyCaveat: "a materialized view, which your queries may have to name, and which can lag behind its table",
    statements: redshiftStatements,
  },
  citus: {
    ...GREENPLUM_RULES,
    engine: "Citus",
    maxKeyColumns: 1,
    hashesNull: false,
    hasRandom: false,
    copyCaveat: PLAIN_COPY,
    statements: citusStatements,
  },
  iceberg: {
    ...GREENPLUM_RULES,
    engine: "Iceberg",
    maxKeyColumns: 1,
    enforcesUniqueKeys: false,
    updatesKeys: true,
    hasReplicas: false,
    unhashedTypes: ["boolean", "real", "double", "numeric"],
    hasSortKeys: false,
    partitions: "automatic",
    copyCaveat: PLAIN_COPY,
    describe: icebergSpec,
    statements: icebergStatements,
  },
};

export const describeLayout = (layout: Layout, { dialect, nodes }: { dialect: TargetEngine; nodes: number }): string =>
  dialect.describe?.(layout, nodes) ?? clauseOf(layout);
