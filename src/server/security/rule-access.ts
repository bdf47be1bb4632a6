/** What the rules give each user. In each section the first rule that matches decides, and none matching denies. */
import { type Access, PRIVILEGES, type Privilege } from "../../spi/access.ts";
import { TEMP_SCHEMA } from "../../spi/writes.ts";
import type { Rules } from "./rules-file.ts";

export type Groups = ReadonlyMap<string, readonly string[]>;

type Names = { readonly catalog?: string; readonly schema?: string; readonly table?: string };
type Patterns = { readonly [Part in keyof Names]?: RegExp };

/** What a section that is left out means. Unlike in Trino, that is never a right to other users' queries. */
const DEFAULTS: { readonly [Section in keyof Rules]-?: NonNullable<Rules[Section]> } = {
  catalogs: [{ allow: "all" }],
  schemas: [{ owner: true }],
  tables: [{ privileges: [...PRIVILEGES] }],
  queries: [{ allow: ["execute"] }],
  system_information: [],
};

/** With passwords and no rules file, users share all but their queries. */
export const NO_RULES: Rules = { system_information: [{ allow: ["read"] }] };

/** Table rules do not apply to these: they are the user's own, or describe only what the user may see. */
const OWN_SCHEMAS = new Map<string, readonly Privilege[]>([
  [`warehouse.${TEMP_SCHEMA}`, PRIVILEGES],
  ...["warehouse.pg_catalog", "warehouse.gp_toolkit", "system.jdbc", "system.metadata"].map(
    (name) => [name, ["SELECT", "GRANT_SELECT"]] as const,
  ),
]);

/** PostgreSQL and MySQL keep samples of every table's values, and of everyone's statements, in these. */
const SERVER_SCHEMAS = ["pg_catalog", "performance_schema"];

const matches = (pattern: RegExp | undefined, name: string | undefined): boolean =>
  !pattern || name === undefined || pattern.test(name);

const covers = (rule: Patterns, { catalog, schema, table }: Names): boolean =>
  matches(rule.catalog, catalog) && matches(rule.schema, schema) && matches(rule.table, table);

const isForAll = (pattern: RegExp | undefined): boolean => !pattern || pattern.source === "^(?:.*)$";

export function ruleAccess(rules: Rules, groups: Groups, user: string): Access {
  const rulesForUser = <Rule extends { user?: RegExp; group?: RegExp }>(section: readonly Rule[]): Rule[] =>
    section.filter(
      (rule) =>
        matches(rule.user, user) && (!rule.group || groups.get(user)?.some((name) => matches(rule.group, name))),
    );
  const catalogs = rulesForUser(rules.catalogs ?? DEFAULTS.catalogs);
  const schemas = rulesForUser(rules.schemas ?? DEFAULTS.schemas);
  const tables = rulesForUser(rules.tables ?? DEFAULTS.tables);
  const queries = rulesForUser(rules.queries ?? DEFAULTS.queries);
  const [information] = rulesForUser(rules.system_information ?? DEFAULTS.system_information);

  const level = (catalog: string): string =>
    catalogs.find((rule) => covers(rule, { catalog }))?.allow ?? (catalog === "system" ? "all" : "none");
  const isOwner = (names: Names): boolean => schemas.find((rule) => covers(rule, names))?.owner ?? false;
  const mayUseSomeTable = (names: Names): boolean => {
    const decisive = tables.find((rule) => covers(rule, names) && (rule.privileges.length > 0 || isForAll(rule.table)));
    return decisive !== undefined && decisive.privileges.length > 0;
  };
  const seesCatalog = (catalog: string): boolean =>
    level(catalog) !== "none" &&
    (catalog === "system" ||
      schemas.some((rule) => rule.owner && covers(rule, { catalog })) ||
      tables.some((rule) => rule.privileges.length > 0 && covers(rule, { catalog })));
  const mayManage = (action: "view" | "kill", owner: string): boolean =>
    owner === user || (queries.find(({ queryOwner }) => matches(queryOwner, owner))?.allow.includes(action) ?? false);

  const access: Access = {
    groups: groups.get(user),
    seesCatalog,
    seesSchema: (catalog, schema) =>
      seesCatalog(catalog) &&
      (OWN_SCHEMAS.has(`${catalog}.${schema}`) || isOwner({ catalog, schema }) || mayUseSomeTable({ catalog, schema })),
    ownsSchema: (catalog, schema) => level(catalog) === "all" && isOwner({ catalog, schema }),
    privileges(catalog, schema, table) {
      if (!seesCatalog(catalog)) return [];
      const needsOwnRule = rules.tables !== undefined && SERVER_SCHEMAS.includes(schema);
      const rule = tables.find(
        (candidate) =>
          covers(candidate, { catalog, schema, table }) &&
          !(needsOwnRule && isForAll(candidate.schema) && candidate.privileges.length > 0),
      );
      const granted = OWN_SCHEMAS.get(`${catalog}.${schema}`) ?? rule?.privileges ?? [];
      return level(catalog) === "all" ? granted : granted.filter((privilege) => privilege.endsWith("SELECT"));
    },
    throughViewOf: (owner) => (owner === user ? access : withDefinerRights(ruleAccess(rules, groups, owner))),
    mayExecute: () => queries.find(({ queryOwner }) => !queryOwner)?.allow.includes("execute") ?? false,
    mayViewQueryOf: (owner) => mayManage("view", owner),
    mayKillQueryOf: (owner) => mayManage("kill", owner),
    mayReadMetrics: () => information?.allow.includes("read") ?? false,
  };
  return access;
}

/** Through a view, a reader gets only the tables on which the view's owner has GRANT_SELECT. */
const withDefinerRights = (owner: Access): Access => ({
  ...owner,
  privileges(catalog, schema, table) {
    const held = owner.privileges(catalog, schema, table);
    return held.includes("GRANT_SELECT") ? held : [];
  },
});
