import { PRODUCT_VERSION } from "../../config/version.ts";
import { formatType, VARCHAR } from "../../types/sql-type.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { kernelLiteral, quoteText } from "../representation.ts";

export const SESSION_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("current_user(): varchar", "The session's user", (k) => quoteText(k.environment.user)),
  scalar(
    "current_catalog(): varchar",
    "The session's catalog",
    (k) => kernelLiteral(k.environment.catalog ?? null, VARCHAR),
    { aliases: ["current_database"] },
  ),
  scalar("current_schema(): varchar", "The session's schema", (k) =>
    kernelLiteral(k.environment.schema ?? null, VARCHAR),
  ),
  scalar("current_groups(): array(varchar)", "The user's groups, of which Skein has none", () => "[]"),
  scalar("version(): varchar", "Skein's version", () => quoteText(PRODUCT_VERSION)),
  scalar("typeof(any): varchar", "The name of the argument's type", (_, value) => quoteText(formatType(value.type)), {
    calledOnNull: true,
  }),
];
