import { accessDenied, accessOf } from "../spi/access.ts";
import type { CallProcedure } from "../sql/syntax/statements.ts";
import { SkeinError } from "../types/errors.ts";
import type { FindQuery } from "./services.ts";
import { constantText } from "./session.ts";
import type { StatementRun } from "./statement-run.ts";

const KILL_QUERY = "system.runtime.kill_query";
const PARAMETERS = ["query_id", "message"];

/** There is one procedure: `kill_query(query_id, message)`. */
export async function callProcedure(
  { name, args, at }: CallProcedure,
  run: StatementRun,
  findQuery: FindQuery,
): Promise<void> {
  const { catalog, schema } = run.session;
  const called = [catalog, schema].slice(0, Math.max(0, 3 - name.parts.length)).concat(name.parts);
  if (called.join(".") !== KILL_QUERY) {
    throw new SkeinError("PROCEDURE_NOT_FOUND", `The only procedure is ${KILL_QUERY}`, name.at);
  }
  const usage = new SkeinError("INVALID_ARGUMENTS", `${KILL_QUERY} takes a query_id, and may take a message`, at);
  const values = new Map<string, string>();
  for (const [index, { name: parameter = PARAMETERS[index] ?? "", value }] of args.entries()) {
    if (!PARAMETERS.includes(parameter) || values.has(parameter)) throw usage;
    values.set(parameter, await constantText(value, run));
  }
  const [id, message] = PARAMETERS.map((parameter) => values.get(parameter));
  if (id === undefined) throw usage;
  const target = findQuery(id);
  if (!target) throw new SkeinError("NOT_FOUND", `Target query not found: ${id}`);
  if (!accessOf(run.context).mayKillQueryOf(target.session.user)) throw accessDenied("kill query");
  if (target.endedAt !== undefined) throw new SkeinError("NOT_SUPPORTED", `Target query is not running: ${id}`);
  const reason = message ? `Message: ${message}` : "No message provided.";
  target.cancel(new SkeinError("ADMINISTRATIVELY_KILLED", `Query killed. ${reason}`));
  run.client.setUpdate("CALL");
}
