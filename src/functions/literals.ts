import { SkeinError } from "../types/errors.ts";
import type { SqlType } from "../types/sql-type.ts";
import type { Value } from "../types/values.ts";

export interface TypedValue {
  readonly value: Value;
  readonly type: SqlType;
}

export const invalidLiteral = (typeName: string, text: string): SkeinError =>
  new SkeinError("INVALID_LITERAL", `'${text}' is not a valid ${typeName.toUpperCase()} literal`);
