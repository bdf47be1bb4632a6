import { SkeinError } from "../types/errors.ts";
import type { Input } from "./input.ts";

export type Action =
  | { readonly kind: "run"; readonly sql: string }
  | { readonly kind: "print"; readonly text: string }
  | { readonly kind: "quit" };

const HELP = `End a statement with a semicolon. Tab completes names, and Ctrl-C cancels.
The arrows move in the statement and the history, and Alt-Enter starts a line.

  \\l             list catalogs
  \\dn [CATALOG]  list schemas
  \\dt [SCHEMA]   list tables
  \\d [TABLE]     describe a table, or list tables
  \\?             show this help
  \\q             quit

To begin: USE tpch.tiny; SELECT * FROM nation;
`;

/** What a statement or a backslash command asks for. */
export function actionOf({ kind, text, at }: Input): Action {
  if (kind === "sql") return { kind: "run", sql: text };
  const [name = ""] = text.split(/[\s;]/, 1);
  const argument = text.slice(name.length).replace(/;$/, "").trim();
  const from = argument && ` FROM ${argument}`;
  switch (name) {
    case "\\l":
      return { kind: "run", sql: "SHOW CATALOGS" };
    case "\\dn":
      return { kind: "run", sql: `SHOW SCHEMAS${from}` };
    case "\\dt":
      return { kind: "run", sql: `SHOW TABLES${from}` };
    case "\\d":
      return { kind: "run", sql: argument ? `DESCRIBE ${argument}` : "SHOW TABLES" };
    case "\\?":
      return { kind: "print", text: HELP };
    case "\\q":
      return { kind: "quit" };
    default:
      throw new SkeinError("SYNTAX_ERROR", `Unknown command ${name}. \\? lists the commands`, at);
  }
}
