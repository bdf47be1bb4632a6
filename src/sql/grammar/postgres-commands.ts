import { type Cursor, isName } from "../cursor.ts";
import type { PostgresStatement } from "../syntax/postgres-commands.ts";
import { copy } from "./copy.ts";
import { isString, stringValue } from "./literals.ts";
import { identifier } from "./names.ts";
import { SHOW_SUBJECTS } from "./show.ts";
import { statement } from "./statements.ts";

const endsHere = (cursor: Cursor, distance: number): boolean =>
  cursor.peek(distance).kind === "end" || cursor.peek(distance).key === ";";

/** A statement of a client on PostgreSQL's protocol. */
export function postgresStatement(cursor: Cursor): PostgresStatement {
  const { at } = cursor;
  if (cursor.acceptAll("COPY")) return copy(cursor, at);
  if (cursor.acceptAll("DISCARD", "ALL")) return { kind: "discardAll", at };
  if (cursor.acceptAll("RESET", "ALL")) return { kind: "resetAll", at };
  if (cursor.acceptAll("DEALLOCATE", "ALL") || cursor.acceptAll("DEALLOCATE", "PREPARE", "ALL")) {
    return { kind: "deallocateAll", at };
  }
  if (cursor.acceptAll("SHOW", "TIME", "ZONE")) return { kind: "showParameter", name: "timezone", at };
  if (cursor.acceptAll("SHOW", "TRANSACTION", "ISOLATION", "LEVEL")) {
    return { kind: "showParameter", name: "transaction_isolation", at };
  }
  const word = cursor.peek();
  if (!isName(word)) return statement(cursor);
  const isOwnShow = SHOW_SUBJECTS.some((subject) => subject.toUpperCase() === word.key) || word.key === "ALL";
  if (endsHere(cursor, 2) && !isOwnShow) {
    if (cursor.acceptAll("SHOW")) return { kind: "showParameter", name: identifier(cursor), at };
    if (cursor.acceptAll("RESET")) return { kind: "setParameter", name: identifier(cursor), at };
  }
  if (!["=", "TO"].includes(cursor.peek(2).key) || !cursor.acceptAll("SET")) return statement(cursor);
  const name = identifier(cursor);
  cursor.advance();
  return { kind: "setParameter", name, values: cursor.accept("DEFAULT") ? undefined : cursor.list(settingValue), at };
}

/** A string, a number, or any word, reserved or not. */
export function settingValue(cursor: Cursor): string {
  if (isString(cursor.token)) return stringValue(cursor);
  const sign = cursor.acceptOneOf("-", "+") ?? "";
  if (!["number", "word", "quotedName"].includes(cursor.token.kind)) cursor.fail("a value");
  return sign + cursor.advance().text;
}
