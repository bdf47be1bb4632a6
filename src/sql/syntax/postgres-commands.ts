/** Statements that concern a connection on PostgreSQL's protocol, and mean nothing without one. */
import type { Located } from "./names.ts";
import type { Query, Table } from "./queries.ts";
import type { Statement } from "./statements.ts";

export type PostgresStatement = Statement | SetParameter | ShowParameter | Discard | CopyIn | CopyOut;

export interface SetParameter extends Located {
  readonly kind: "setParameter";
  readonly name: string;
  /** Absent for DEFAULT and RESET. */
  readonly values?: readonly string[];
}

export interface ShowParameter extends Located {
  readonly kind: "showParameter";
  readonly name: string;
}

export interface Discard extends Located {
  readonly kind: "deallocateAll" | "discardAll" | "resetAll";
}

export interface CopyFormat {
  readonly csv: boolean;
  readonly header: boolean;
  readonly delimiter: string;
  readonly null: string;
  readonly quote: string;
  readonly escape: string;
}

interface StreamCopy extends Located {
  /** The rows to send, or the columns to fill. */
  readonly query: Query;
  readonly format: CopyFormat;
}

export interface CopyIn extends StreamCopy {
  readonly kind: "copyIn";
  readonly table: Table;
}

export interface CopyOut extends StreamCopy {
  readonly kind: "copyOut";
}
