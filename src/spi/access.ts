/** What one user may do. It comes with each statement; `server/security/` makes it from the operator's rules. */
import { SkeinError } from "../types/errors.ts";

export const PRIVILEGES = ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP", "GRANT_SELECT"] as const;

export type Privilege = (typeof PRIVILEGES)[number];

export interface Access {
  /** The groups that the user is in. */
  readonly groups?: readonly string[];
  seesCatalog(catalog: string): boolean;
  seesSchema(catalog: string, schema: string): boolean;
  ownsSchema(catalog: string, schema: string): boolean;
  /** The table need not exist. A user with none does not see it. */
  privileges(catalog: string, schema: string, table: string): readonly Privilege[];
  /** The rights with which this user reads the tables under a view that `owner` defined. */
  throughViewOf(owner: string): Access;
  mayExecute(): boolean;
  mayViewQueryOf(owner: string): boolean;
  mayKillQueryOf(owner: string): boolean;
  mayReadMetrics(): boolean;
}

export const FULL_ACCESS: Access = {
  seesCatalog: () => true,
  seesSchema: () => true,
  ownsSchema: () => true,
  privileges: () => PRIVILEGES,
  throughViewOf: () => FULL_ACCESS,
  mayExecute: () => true,
  mayViewQueryOf: () => true,
  mayKillQueryOf: () => true,
  mayReadMetrics: () => true,
};

export const accessOf = (context: { readonly access?: Access }): Access => context.access ?? FULL_ACCESS;

/** For statements that show what lies under a view, such as its plan or statistics: they get no definer's rights. */
export const ownRightsOnly = (access: Access): Access => ({ ...access, throughViewOf: () => access });

/** Calls `notice` when a view reads, with its owner's rights, a table that the user may not read. */
export const onDefinerRightsUsed = (access: Access, notice: () => void): Access => ({
  ...access,
  throughViewOf(owner) {
    const lent = access.throughViewOf(owner);
    return {
      ...lent,
      privileges(...table) {
        const held = lent.privileges(...table);
        if (held.includes("SELECT") && !access.privileges(...table).includes("SELECT")) notice();
        return held;
      },
    };
  },
});

export const accessDenied = (action: string): SkeinError =>
  new SkeinError("PERMISSION_DENIED", `Access Denied: Cannot ${action}`);
