import { TEMP_SCHEMA } from "../../spi/writes.ts";
import { quoteIdentifier } from "../../sql/quoting.ts";
import type { TableFacts } from "../tables.ts";

/** Reserved by PostgreSQL, Greenplum or Redshift, and not by Trino. A needless quote does no harm. */
const ALSO_RESERVED = new Set(
  `aes128 aes256 all allowoverwrite analyse analyze any array asc asymmetric authorization az64 backup binary
  blanksasnull both bytedict bzip2 check collate collation column concurrently credentials current_user_id decode
  default deferrable deflate defrag delta delta32k desc disable distributed do emptyasnull enable encode encrypt
  encryption exclude explicit fetch following foreign freeze globaldict256 globaldict64k grant gzip identity ignore ilike
  initially interval isnull language lateral leading limit log lun luns lzo lzop minus mostly16 mostly32 mostly8 new
  notnull nulls off offline offset oid old only open overlaps parallel partition percent permissions pivot placing
  preceding primary raw readratio recover references rejectlog resort respect restore returning scatter session_user
  similar snapshot some symmetric sysdate system system_user tablesample tag tdes text255 text32k timestamp to top
  trailing truncatecolumns unbounded unique unpivot user variadic verbose wallet window without`.split(/\s+/),
);

export const quoteForeignName = (name: string): string =>
  ALSO_RESERVED.has(name) ? `"${name}"` : quoteIdentifier(name);

/** Files that are directly in a catalog's folder have no schema of their own. */
export const hasSchema = ({ schema }: TableFacts): boolean => schema !== "default" && schema !== TEMP_SCHEMA;

/** With a suffix, the name of something new beside the table. */
export const foreignName = (table: TableFacts, suffix = ""): string =>
  [...(hasSchema(table) ? [table.schema] : []), table.name + suffix].map(quoteForeignName).join(".");

export const columnList = (columns: readonly string[], quote = quoteIdentifier): string =>
  columns.map(quote).join(", ");
