import { type Completion, type CompletionSource, ifNotIn } from "@codemirror/autocomplete";
import { keywordCompletionSource } from "@codemirror/lang-sql";
import { dialectOf, type Session } from "../../config/session.ts";
import { quoteName } from "../../sql/quoting.ts";
import { type ListedTable, listCatalogs, listColumns, listSchemas, listTables } from "../catalog/listings.ts";
import { LANGUAGES } from "./languages.ts";
import { type CursorContext, contextAt, type Mention } from "./mentions.ts";

/** Each costs a lookup. */
const MAX_MENTIONED_TABLES = 20;
/** A longer text is pasted data, and reading it at each keystroke would hold the keyboard. */
const MAX_TEXT_LENGTH = 200_000;

const offer = (names: readonly { name: string }[], detail: string, boost = 0): Completion[] =>
  names.map(({ name }) => ({ label: name, detail, boost }));

async function isCatalog(catalog: string): Promise<boolean> {
  return (await listCatalogs().loaded).some(({ name }) => name === catalog);
}

async function tablesIn(catalog: string, schema: string | undefined): Promise<ListedTable[]> {
  return (await isCatalog(catalog))
    ? (await listTables(catalog).loaded).filter((table) => table.schema === schema)
    : [];
}

async function columnsOf(mentions: readonly Pick<Mention, "parts">[], session: Session): Promise<Completion[]> {
  const tables = new Set<ListedTable>();
  for (const parts of new Map(mentions.map(({ parts }) => [parts.join("."), parts])).values()) {
    const [name, schema = session.schema, catalog = session.catalog] = parts.toReversed();
    const table = (await tablesIn(catalog, schema)).find((each) => each.name === name);
    if (table && tables.size < MAX_MENTIONED_TABLES) tables.add(table);
  }
  const columns = await Promise.all([...tables].map((table) => listColumns(table).loaded));
  return columns.flat().map(({ name, type }) => ({ label: name, detail: type, boost: 2 }));
}

async function namesFor({ qualifier, mentions }: CursorContext, session: Session): Promise<Completion[]> {
  const [first, second] = qualifier;
  if (first === undefined) {
    return [
      ...(await columnsOf(mentions, session)),
      ...offer(await tablesIn(session.catalog, session.schema), "table", 1),
      ...offer(await listSchemas(session.catalog).loaded, "schema"),
      ...offer(await listCatalogs().loaded, "catalog"),
    ];
  }
  if (second !== undefined) {
    const tables = qualifier.length === 2 ? await tablesIn(first, second) : [];
    return [...offer(tables, "table"), ...(await columnsOf([{ parts: qualifier }], session))];
  }
  const meant = mentions.filter(({ parts, alias }) => alias === first || parts.at(-1) === first);
  return [
    ...(await columnsOf(meant, session)),
    ...offer(await tablesIn(session.catalog, first), "table"),
    ...offer((await isCatalog(first)) ? await listSchemas(first).loaded : [], "schema"),
  ];
}

/** Catalogs, schemas and tables, and the columns of the tables that the statement names. */
export const completeNames = (session: () => Session): CompletionSource =>
  ifNotIn(["String", "LineComment", "BlockComment", "QuotedIdentifier"], async (context) => {
    const word = context.matchBefore(/[A-Za-z_]\w*/);
    const from = word?.from ?? context.pos;
    const { doc } = context.state;
    if (doc.length > MAX_TEXT_LENGTH || context.matchBefore(/\b\d[\w.]*/)) return null;
    const dialect = dialectOf(session());
    const around = contextAt(doc.toString(), from, dialect);
    if (!word && !context.explicit && around.qualifier.length === 0) return null;
    const names = await namesFor(around, session());
    return {
      from,
      options: names.map((name) => ({ ...name, apply: quoteName(name.label, dialect) })),
      validFor: /^\w*$/,
    };
  });

export const completeKeywords =
  (session: () => Session): CompletionSource =>
  (context) =>
    context.matchBefore(/\.\w*/) ? null : keywordCompletionSource(LANGUAGES[dialectOf(session())], true)(context);
