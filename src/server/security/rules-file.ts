/** Trino's JSON file of access rules. What Skein cannot enforce, such as a mask or a role, is an error, never ignored. */
import { z } from "zod";
import { configurationError } from "../../config/properties.ts";
import { PRIVILEGES } from "../../spi/access.ts";
import { parseKeyValueLines } from "./reloadable-file.ts";

/** It must match a whole name. In Unicode mode, syntax that only Java has is an error and not another pattern. */
const pattern = (flags: string) =>
  z
    .string()
    .transform((source, context) => {
      try {
        // Outside a class, Unicode mode allows no backslash before these, though Java does.
        const plain = source.replace(/\\(.)/gs, (escaped, mark: string) =>
          /[-_@#:=, ]/.test(mark) ? `\\x${mark.charCodeAt(0).toString(16)}` : escaped,
        );
        return new RegExp(`^(?:${new RegExp(plain, "u").source})$`, `su${flags}`);
      } catch (error) {
        context.addIssue((error as Error).message);
        return z.NEVER;
      }
    })
    .optional();

const userName = pattern("");
/** These are kept in lower case, so a rule with a capital would otherwise never apply. */
const objectName = pattern("i");

const rules = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.array(z.strictObject({ user: userName, group: userName, ...shape })).optional();

const word = <const Word extends string>(words: readonly Word[]) =>
  z.preprocess((given) => words.find((known) => known.toLowerCase() === String(given).toLowerCase()), z.enum(words));

const rulesSchema = z.strictObject({
  catalogs: rules({
    catalog: objectName,
    allow: z.preprocess(
      (given) => (typeof given === "boolean" ? (given ? "all" : "none") : given),
      word(["all", "read-only", "none"]),
    ),
  }),
  schemas: rules({ catalog: objectName, schema: objectName, owner: z.boolean().default(false) }),
  tables: rules({ catalog: objectName, schema: objectName, table: objectName, privileges: z.array(word(PRIVILEGES)) }),
  queries: rules({ queryOwner: userName, allow: z.array(word(["execute", "view", "kill"])) }),
  system_information: rules({ allow: z.array(word(["read", "write"])) }),
});

export type Rules = z.infer<typeof rulesSchema>;

function parseJson(text: string, file: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw configurationError(file, (error as Error).message);
  }
}

export function parseRules(text: string, file: string): Rules {
  const { data, error } = rulesSchema.safeParse(parseJson(text, file));
  if (data) return data;
  const reasons = error.issues.map((issue) => {
    const reason = issue.code === "unrecognized_keys" ? `'${issue.keys.join("', '")}' is not supported` : issue.message;
    return issue.path.length > 0 ? `${z.core.toDotPath(issue.path)}: ${reason}` : reason;
  });
  throw configurationError(file, reasons.join("; "));
}

/** From lines of `group:user,user`, the groups of each user. */
export function parseGroups(text: string, file: string): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const { name, value, place } of parseKeyValueLines(text, file)) {
    if (name === "") throw configurationError(place, "Expected group:user,user");
    for (const user of value.split(/\s*,\s*/)) groups.set(user, [...(groups.get(user) ?? []), name]);
  }
  return groups;
}
