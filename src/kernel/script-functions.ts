import {
  BIGINT,
  BLOB,
  BOOLEAN,
  blobValue,
  DOUBLE,
  DuckDBBlobValue,
  DuckDBListValue,
  DuckDBScalarFunction,
  type DuckDBType,
  type DuckDBValue,
  LIST,
  listValue,
  VARCHAR,
} from "@duckdb/node-api";
import {
  SCRIPT_FUNCTIONS,
  SCRIPT_PREFIX,
  type ScriptFunction,
  type ScriptType,
  type ScriptValue,
} from "../functions/script-function.ts";
import { asSkeinError, present } from "../types/errors.ts";
import { encodeError } from "./errors.ts";
import { eachRowWithin } from "./time-limit.ts";

/** A batch of up to 2,048 rows holds the event loop, so nothing else could cancel it. */
const BATCH_TIME_LIMIT_MS = 10_000;

const ROW_TIME_LIMIT_MS = 500;
const BYTES_PER_EXTRA_MS = 1000;

function rowTimeLimit(row: readonly DuckDBValue[]): number {
  const bytes = row.reduce(
    (sum: number, value) => sum + (value instanceof DuckDBBlobValue ? value.bytes.length : 0),
    0,
  );
  return ROW_TIME_LIMIT_MS + bytes / BYTES_PER_EXTRA_MS;
}

const KERNEL_TYPES: Readonly<Record<ScriptType, DuckDBType>> = {
  varchar: VARCHAR,
  varbinary: BLOB,
  bigint: BIGINT,
  double: DOUBLE,
  boolean: BOOLEAN,
  "array(varchar)": LIST(VARCHAR),
};

const UTF8 = new TextDecoder("utf-8", { ignoreBOM: true });

function fromKernel(value: DuckDBValue, type: ScriptType | undefined): unknown {
  if (value instanceof DuckDBBlobValue) return type === "varchar" ? UTF8.decode(value.bytes) : value.bytes;
  return value instanceof DuckDBListValue ? value.items : value;
}

function toKernel(value: ScriptValue | null): DuckDBValue {
  if (value instanceof Uint8Array) return blobValue(value);
  return Array.isArray(value) ? listValue(value) : value;
}

function asKernelFunction(name: string, { parameters, result, run }: ScriptFunction): DuckDBScalarFunction {
  return DuckDBScalarFunction.create({
    name,
    parameterTypes: parameters.map((type) => (type === "varchar" ? BLOB : KERNEL_TYPES[type])),
    returnType: KERNEL_TYPES[result],
    mainFunction(info, input, output) {
      try {
        const rows = input.getRows();
        const limits = { batchMs: BATCH_TIME_LIMIT_MS, rowMs: (index: number) => rowTimeLimit(present(rows[index])) };
        eachRowWithin(limits, name.slice(SCRIPT_PREFIX.length), rows.length, (index) => {
          const row = present(rows[index]);
          const args = row.map((value, place) => fromKernel(value, parameters[place])) as never[];
          output.setItem(index, row.includes(null) ? null : toKernel(run(...args)));
        });
        output.flush();
      } catch (error) {
        info.setError(encodeError(asSkeinError(error)));
      }
    },
  });
}

const MENTION = new RegExp(`${SCRIPT_PREFIX}\\w+`, "g");

/** The script functions that `sql` mentions and `registered` lacks; it adds their names. */
export function missingScriptFunctions(sql: string, registered: Set<string>): DuckDBScalarFunction[] {
  return (sql.match(MENTION) ?? []).flatMap((name) => {
    const definition = SCRIPT_FUNCTIONS.get(name);
    if (!definition || registered.has(name)) return [];
    registered.add(name);
    return [asKernelFunction(name, definition)];
  });
}
