/** COPY FROM STDIN: the rows are inserted a batch at a time, in one transaction. */

import { stringNode } from "../../sql/grammar/nodes.ts";
import type { CopyFormat, CopyIn } from "../../sql/syntax/postgres-commands.ts";
import type { Insert } from "../../sql/syntax/statements.ts";
import { present } from "../../types/errors.ts";
import type { ResultColumn } from "../../types/query-records.ts";
import type { ClientSession } from "./client-session.ts";
import { batchQuery, batchRow } from "./copy-batches.ts";
import { badCopy, type CopyRecord, END_MARK, RecordSplitter } from "./copy-records.ts";
import { PostgresError, protocolViolation, withErrorContext } from "./errors.ts";
import { copyResponse } from "./replies.ts";

const BATCH_CHARACTERS = 8 * 2 ** 20;

async function* readRecords(client: ClientSession, format: CopyFormat): AsyncGenerator<CopyRecord[]> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const splitter = new RecordSplitter(format);
  const decode = (bytes?: Buffer): string => {
    try {
      return decoder.decode(bytes, { stream: bytes !== undefined });
    } catch {
      const before =
        String(bytes ?? "")
          .replace(/^\ufffd+/, "")
          .split("\ufffd")[0] ?? "";
      const line = splitter.line + before.split("\n").length - 1;
      throw new PostgresError("22021", `The text is not valid UTF-8, in line ${line} of the COPY`);
    }
  };
  for (;;) {
    const { type, fields } = await client.wire.read();
    client.throwIfCanceled();
    if (type === "d") yield splitter.add(decode(fields.bytes()));
    else if (type === "c") break;
    else if (type === "f") throw new PostgresError("57014", `The client gave up the COPY: ${fields.text()}`);
    // A client may send Flush or Sync before it knows that its statement was a COPY.
    else if (type !== "H" && type !== "S") throw protocolViolation(`A COPY cannot hold a message of type ${type}`);
  }
  yield [...splitter.add(decode()), ...splitter.end()];
}

function rowOf({ cells, line }: CopyRecord, columns: readonly ResultColumn[]): string {
  if (cells.length === columns.length) return batchRow(cells, columns, line);
  const missing = columns[cells.length];
  const reason = missing ? `Column '${missing.name}' has no value` : `There are more than ${columns.length} values`;
  throw badCopy(reason, line);
}

/** Resolves with the number of rows. */
export async function copyIn(
  client: ClientSession,
  sql: string,
  { table, query, format, at }: CopyIn,
): Promise<number> {
  const columns = present((await client.coordinator.describe(query, client.session)).columns);
  const names = columns.map(({ name }) => name);
  const statement: Insert = { kind: "insert", table, columns: names, query: batchQuery(columns), at };
  let batch: string[] = [];
  let size = 0;
  let count = 0;
  async function insertBatch(): Promise<void> {
    const parameters = [stringNode(batch.join("\n"), at)];
    batch = [];
    size = 0;
    const inserted = await client
      .submit(sql, { statement, parameters })
      .catch((error) => Promise.reject(withErrorContext(error)));
    count += present(inserted.query.updateCount);
  }

  client.wire.send(copyResponse("in", columns.length));
  let hasEnded = false;
  for await (const records of readRecords(client, format)) {
    for (const record of records) {
      const isBlank = record.text === "" && columns.length > 1;
      if (isBlank || (format.header && record.line === 1)) continue;
      if (hasEnded) throw badCopy(`There is data after the end mark ${END_MARK}`, record.line);
      hasEnded = record.text === END_MARK;
      if (hasEnded) continue;
      batch.push(rowOf(record, columns));
      size += present(batch.at(-1)).length;
      if (size < BATCH_CHARACTERS) continue;
      await client.beginImplicit();
      await insertBatch();
    }
  }
  await insertBatch();
  return count;
}
