import { SQLDialect } from "@codemirror/lang-sql";
import { POSTGRES_RESERVED_WORDS, RESERVED_WORDS, UNRESERVED_WORDS } from "../../sql/keywords.ts";
import type { Dialect } from "../../types/dialect.ts";

const TYPES = `array bigint boolean bytea char date decimal double int integer interval json jsonb map numeric real row
  smallint text time timestamp tinyint uuid varbinary varchar`.replace(/\s+/g, " ");

const keywordsWith = (reserved: ReadonlySet<string>): string =>
  [...reserved, ...UNRESERVED_WORDS].join(" ").toLowerCase();

/** For highlighting, and to complete keywords. */
export const LANGUAGES: Readonly<Record<Dialect, SQLDialect>> = {
  trino: SQLDialect.define({ keywords: keywordsWith(RESERVED_WORDS), types: TYPES }),
  postgresql: SQLDialect.define({
    keywords: keywordsWith(POSTGRES_RESERVED_WORDS),
    types: TYPES,
    doubleDollarQuotedStrings: true,
  }),
};
