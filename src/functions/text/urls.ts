/** Trino reads a URL with java.net.URI, which follows RFC 2396, and gives NULL for one that it refuses. */
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { quoteText } from "../representation.ts";
import { scriptFunction } from "../script-function.ts";
import { boundedVarchar, invalidArgument, lengthOf, MAX_LENGTH, NO_LONGER } from "./forms.ts";

/** Java's "other" characters: all beyond ASCII but controls and spaces. */
const OTHER = String.raw`[^\x00-\x{a0}\p{Z}]`;
const oneOf = (marks: string): string => String.raw`(?:[\w!.~'()*;:&=+$,${marks}-]|%[[:xdigit:]]{2}|${OTHER})`;
const ANY = oneOf(String.raw`@/?\[\]`);

const SCHEME = "[A-Za-z][A-Za-z0-9+.-]*";
const OCTET = String.raw`0*(?:25[0-5]|2[0-4]\d|1?\d?\d)`;
const IPV4 = String.raw`${OCTET}(?:\.${OCTET}){3}`;
const LABEL_END = "(?:[[:alnum:]-]*[[:alnum:]])?";
const HOST_NAME = String.raw`(?:(?:[[:alnum:]]${LABEL_END}\.)+[[:alpha:]]|[[:alnum:]])${LABEL_END}\.?`;

/** Eight groups, of which the last two may be an IPv4 address, and `::` may stand for one or more. */
function ipv6(): string {
  const group = "[[:xdigit:]]{1,4}";
  const upTo = (count: number): string => (count > 0 ? `(?:(?:${group}:){0,${count - 1}}${group})?` : "");
  const ipv4Suffix = (count: number): string => (count >= 2 ? `|(?:${group}:){0,${count - 2}}${IPV4}` : "");
  const shortened = Array.from(
    { length: 8 },
    (_, before) => `${upTo(before)}::(?:${upTo(7 - before)}${ipv4Suffix(7 - before)})`,
  );
  return String.raw`\[(?:(?:${group}:){6}(?:${group}:${group}|${IPV4})|${shortened.join("|")})(?:%[\w.]+)?\]`;
}

const server = (host: string): string => String.raw`(?:${oneOf("")}*@)?(?:${host})(?::\d*)?`;

function validUrl(): string {
  const path = `(?:/${oneOf("@/")}*)?`;
  const rooted = `(?://(?:${oneOf("@")}*|${server(ipv6())}))?${path}`;
  const relative = `${oneOf("@").replace(";:", ";")}+${path}`;
  const query = String.raw`(?:\?${ANY}*)?`;
  return `(?:(?:${SCHEME}:)?${rooted}${query}|${relative}${query}|${SCHEME}:${oneOf(String.raw`@?\[\]`)}${ANY}*)(?:#${ANY}*)?`;
}

/** What the grammar above lets through although a part is missing: `http:`, `http://`. */
const INCOMPLETE = `^(?:${SCHEME}:(?:#|$)|(?:${SCHEME}:)?//$)`;

const ifValid = (url: Operand, sql: string): string =>
  `CASE WHEN regexp_full_match(${url}, ${quoteText(validUrl())}) AND NOT regexp_matches(${url}, '${INCOMPLETE}') THEN ${sql} END`;

/** The first group, or '' if there is no match. */
const part = (text: string | Operand, pattern: string): string => `regexp_extract(${text}, ${quoteText(pattern)}, 1)`;

/** A URL such as `mailto:a@b` has no path or query. */
const HIERARCHICAL = `^(?:${SCHEME}:/|[^:/?#]*(?:/|[?#]|$))`;
const hierarchicalPart = (url: Operand, pattern: string): string =>
  `CASE WHEN regexp_matches(${url}, '${HIERARCHICAL}') THEN ${part(url, pattern)} ELSE '' END`;
const rawQuery = (url: Operand): string => hierarchicalPart(url, String.raw`^[^?#]*\?([^#]*)`);

/** A part of the authority, if that is a host and port that Java understands, else `otherwise`. */
function ofServer(k: FormContext, url: Operand, read: (authority: string) => string, otherwise: string): string {
  const pattern = quoteText(server(String.raw`${IPV4}|${HOST_NAME}|\[.*\]`));
  return k.bind(part(url, "^(?:[^:/?#]+:)?//([^/?#]*)"), (authority) => {
    const portFits = `coalesce(TRY_CAST(${port(authority)} AS DOUBLE), 0) <= ${MAX_LENGTH}`;
    return `CASE WHEN regexp_full_match(${authority}, ${pattern}) AND ${portFits} THEN ${read(authority)} ELSE ${otherwise} END`;
  });
}

const port = (authority: string): string => part(authority, String.raw`:(\d+)$`);
const host = (authority: string): string => part(authority, String.raw`^(?:[^@]*@)?(\[.*\]|[^:]*)`);

const decodeScript = scriptFunction("url_decode", ["varchar"], "varchar", (text) => {
  if (/%(?![\da-f]{2})/i.test(text)) throw invalidArgument("URLDecoder: Illegal or incomplete escape (%) pattern");
  return text.replace(/(?:%[\da-f]{2})+/gi, (escapes) => Buffer.from(escapes.replaceAll("%", ""), "hex").toString());
});

/** The kernel decodes every text whose escapes are whole and spell UTF-8; the rest get errors or U+FFFD. */
function percentDecode(k: FormContext, sql: string): string {
  return k.bind(sql, (text) => {
    const isWhole = `regexp_full_match(${text}, '(?:[^%]|%[[:xdigit:]]{2})*')`;
    return `coalesce(CASE WHEN ${isWhole} THEN TRY(url_decode(${text})) END, ${decodeScript(text)})`;
  });
}

const formDecode = (k: FormContext, sql: string): string => percentDecode(k, `replace(${sql}, '+', ' ')`);

function parameter(k: FormContext, url: Operand, name: Operand): string {
  const argument = k.variable();
  const found = k.variable();
  const named = `list_filter(string_split(nullif(${rawQuery(url)}, ''), '&'), lambda ${argument}: split_part(${argument}, '=', 1) = ${name})`;
  const value = formDecode(k, `substr(${found}, length(${name}) + 2)`);
  return ifValid(url, `invoke(lambda ${found}: ${value}, list_extract(${named}, 1))`);
}

const UTF8_NOTE = { javascript: "escapes that are not UTF-8" };

const extractor = (name: string, sql: (k: FormContext, url: Operand) => string, options = {}): ScalarFunction =>
  scalar(`url_extract_${name}(varchar): varchar`, `A URL's ${name}`, (k, url) => ifValid(url, sql(k, url)), {
    ...NO_LONGER,
    ...options,
  });

export const URL_FUNCTIONS: readonly ScalarFunction[] = [
  extractor("protocol", (_, url) => part(url, "^([^:/?#]+):")),
  extractor("host", (k, url) => ofServer(k, url, host, "''")),
  scalar("url_extract_port(varchar): bigint", "A URL's port", (k, url) =>
    ifValid(
      url,
      ofServer(k, url, (authority) => `TRY_CAST(${port(authority)} AS BIGINT)`, "NULL"),
    ),
  ),
  extractor(
    "path",
    (k, url) => percentDecode(k, hierarchicalPart(url, "^(?:[^:/?#]+:)?(?://[^/?#]*)?([^?#]*)")),
    UTF8_NOTE,
  ),
  extractor("query", (k, url) => percentDecode(k, rawQuery(url)), UTF8_NOTE),
  extractor("fragment", (k, url) => percentDecode(k, part(url, "#(.*)")), UTF8_NOTE),
  scalar("url_extract_parameter(varchar, varchar): varchar", "The first value of a query parameter", parameter, {
    ...NO_LONGER,
    ...UTF8_NOTE,
  }),
  scalar(
    "url_encode(varchar): varchar",
    "The text escaped for a URL's query",
    (_, text) => `replace(replace(replace(url_encode(${text}), '%20', '+'), '%2A', '*'), '~', '%7E')`,
    { returns: ([type]) => boundedVarchar((lengthOf(type) ?? Infinity) * 12) },
  ),
  scalar("url_decode(varchar): varchar", "Undoes url_encode", (k, text) => formDecode(k, text.sql), {
    ...NO_LONGER,
    ...UTF8_NOTE,
    mayFail: true,
  }),
];
