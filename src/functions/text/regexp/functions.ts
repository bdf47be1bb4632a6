import { SkeinError } from "../../../types/errors.ts";
import { BIGINT, BOOLEAN, INTEGER, type SqlType, VARCHAR } from "../../../types/sql-type.ts";
import { bindOnce } from "../../collection/lists.ts";
import {
  type FormContext,
  type KnownArgument,
  type Operand,
  operand,
  type ScalarFunction,
  scalar,
} from "../../definition.ts";
import { postgresName } from "../../postgres/names.ts";
import { quoteText } from "../../representation.ts";
import { scriptFunction } from "../../script-function.ts";
import { nameInSignature } from "../../signature.ts";
import {
  attempt,
  boundedVarchar,
  constantNumber,
  constantText,
  isAscii,
  joinList,
  lengthOf,
  NO_LONGER,
  PIECES,
  refuseUnsupported,
  textOperand,
} from "../forms.ts";
import { toRe2 } from "./dialects.ts";
import * as matching from "./matching.ts";
import { canBeEmpty, nodesIn } from "./tree.ts";

const TEXTS = ["varchar", "varchar"] as const;
const likeScript = scriptFunction("regexp_like", TEXTS, "boolean", matching.isMatch);
const extractScript = scriptFunction("regexp_extract", [...TEXTS, "bigint"], "varchar", matching.extract);
const extractAllScript = scriptFunction(
  "regexp_extract_all",
  [...TEXTS, "bigint"],
  "array(varchar)",
  matching.extractAll,
);
const positionScript = scriptFunction("regexp_position", [...TEXTS, "bigint", "bigint"], "bigint", matching.position);
const splitScript = scriptFunction("regexp_split", TEXTS, "array(varchar)", matching.split);
const replaceScript = scriptFunction("regexp_replace", [...TEXTS, "varchar"], "varchar", matching.replace);
const piecesScript = scriptFunction("regexp_pieces", TEXTS, "varchar", matching.piecesAsJson);

/** How a call uses its pattern's matches. */
interface PatternUse {
  /** The groups that it reads, if they are known; 0 is the whole match. It may throw a user error. */
  readonly groups: (pattern: matching.CompiledPattern) => readonly number[] | undefined;
  /** Whether it needs every empty match, which the kernel's functions count in ways of their own. */
  readonly emptyMatches: boolean;
}

/**
 * The compiled pattern, or the error if `engine` cannot run it exactly. Undefined if it or its groups are not constant.
 */
function compileIfExact(
  pattern: KnownArgument | undefined,
  use: PatternUse,
  engine: "re2" | "js",
): matching.CompiledPattern | SkeinError | undefined {
  const source = constantText(pattern);
  if (source === undefined) return undefined;
  return attempt(() => {
    const compiled = matching.compile(source);
    const groups = use.groups(compiled);
    if (groups) matching.checkGroups(compiled, groups, engine);
    return groups && compiled;
  });
}

type Re2Form = (source: string, pattern: matching.CompiledPattern) => string;

/** The form on RE2 for the rows where that is exact, and `fallback` for any others. */
function onRe2(text: Operand, pattern: Operand, use: PatternUse, form: Re2Form, fallback: string): string {
  const compiled = compileIfExact(pattern, use, "re2");
  if (!compiled || compiled instanceof SkeinError) return fallback;
  const re2 = use.emptyMatches && canBeEmpty(compiled.root) ? undefined : toRe2(compiled.root);
  if (!re2) return fallback;
  const exceptions = [
    ...(re2.mindsFinalLineFeed ? [`ends_with(${text}, chr(10))`] : []),
    ...(re2.mindsUnicode ? [`NOT ${isAscii(text)}`] : []),
  ];
  const sql = form(quoteText(re2.source), compiled);
  return exceptions.length === 0 ? sql : `CASE WHEN ${exceptions.join(" OR ")} THEN ${fallback} ELSE ${sql} END`;
}

const MATCH_ONLY: PatternUse = { groups: () => [], emptyMatches: false };
const EVERY_MATCH: PatternUse = { groups: () => [0], emptyMatches: true };
const EVERY_GROUP: PatternUse = { groups: matching.allGroups, emptyMatches: true };
const WHOLE_MATCH = operand("0", BIGINT, "0");

const readsGroup = (group: KnownArgument = WHOLE_MATCH): PatternUse => ({
  groups: () => (Number.isNaN(constantNumber(group)) ? undefined : [constantNumber(group)]),
  emptyMatches: true,
});

function replacesWith(replacement: KnownArgument = textOperand("")): PatternUse {
  const text = constantText(replacement);
  return {
    groups: (pattern) =>
      text === undefined ? undefined : matching.groupsRead(matching.parseReplacement(text, pattern)),
    emptyMatches: text !== "",
  };
}

function extractAll(_: FormContext, text: Operand, pattern: Operand, group = WHOLE_MATCH): string {
  const form: Re2Form = (source) => `regexp_extract_all(${text}, ${source}, ${group.constant})`;
  return onRe2(text, pattern, readsGroup(group), form, extractAllScript(text, pattern, group));
}

/** The kernel's regexp_extract gives '' where nothing matched, so it serves only if a match cannot be that. */
function extract(k: FormContext, text: Operand, pattern: Operand, group = WHOLE_MATCH): string {
  const index = constantNumber(group);
  const form: Re2Form = (source, { root }) => {
    const wanted = nodesIn(root).find((node) => node.kind === "group" && node.index === index) ?? root;
    if (canBeEmpty(wanted)) return `list_extract(regexp_extract_all(${text}, ${source}, ${index}), 1)`;
    const found = k.variable();
    return `invoke(lambda ${found}: nullif(${found}, ''), regexp_extract(${text}, ${source}, ${index}))`;
  };
  const use = { ...readsGroup(group), emptyMatches: false };
  return onRe2(text, pattern, use, form, extractScript(text, pattern, group));
}

/** The kernel searches what is left of the text as if nothing came before, which would mislead an anchor. */
function split(_: FormContext, text: Operand, pattern: Operand): string {
  const fallback = splitScript(text, pattern);
  const form: Re2Form = (source, { root }) =>
    nodesIn(root).some(({ kind }) => kind === "anchor") ? fallback : `string_split_regex(${text}, ${source})`;
  return onRe2(text, pattern, EVERY_MATCH, form, fallback);
}

/** Without an anchor, a match's text would match wherever it first stands, so that is where the first match is. */
function position(k: FormContext, text: Operand, pattern: Operand, ...rest: Operand[]): string {
  const fallback = positionScript(text, pattern, rest[0] ?? "1", rest[1] ?? "1");
  const form: Re2Form = (source, { root }) =>
    nodesIn(root).some(({ kind }) => kind === "anchor")
      ? fallback
      : bindOnce(
          k,
          `regexp_extract(${text}, ${source})`,
          (found) => `CASE WHEN ${found} = '' THEN -1 ELSE strpos(${text}, ${found}) END`,
        );
  return rest.every(({ constant }) => constant === "1") ? onRe2(text, pattern, EVERY_MATCH, form, fallback) : fallback;
}

const RE2_LAST_REPLACEABLE_GROUP = 9;

function replace(_: FormContext, text: Operand, pattern: Operand, replacement = textOperand("")): string {
  const fallback = replaceScript(text, pattern, replacement);
  const form: Re2Form = (source, compiled) => {
    const parts = matching.parseReplacement(String(replacement.constant), compiled);
    if (matching.groupsRead(parts).some((group) => group > RE2_LAST_REPLACEABLE_GROUP)) return fallback;
    const rewrite = parts.map((part) => (typeof part === "number" ? `\\${part}` : part.replaceAll("\\", "\\\\")));
    return `regexp_replace(${text}, ${source}, ${quoteText(rewrite.join(""))}, 'g')`;
  };
  return onRe2(text, pattern, replacesWith(replacement), form, fallback);
}

function replaceByLambda(k: FormContext, text: Operand, pattern: Operand, replacer: Operand): string {
  const pieces = `from_json(${piecesScript(text, pattern)}, '[{"before": "VARCHAR", "groups": ["VARCHAR"]}]')`;
  const piece = k.variable();
  const groups = `struct_extract(${piece}, 'groups')`;
  const replaced = `struct_extract(${piece}, 'before') || CASE WHEN ${groups} IS NULL THEN '' ELSE ${replacer.apply(groups)} END`;
  return k.bind(
    `list_transform(${pieces}, lambda ${piece}: ${replaced})`,
    (all) => `CASE WHEN list_count(${all}) = len(${all}) THEN ${joinList(all, "")} END`,
  );
}

/** An overload that only PostgreSQL has means what it means there. */
const asInPostgres = (signature: string, description: string): ScalarFunction =>
  scalar(signature, description, (k, ...args) => k.call(postgresName(nameInSignature(signature)), ...args).sql, {
    mayFail: true,
  });

function replacedType([text, , replacement]: readonly SqlType[]): SqlType {
  const x = lengthOf(text) ?? Infinity;
  const y = lengthOf(replacement) ?? Infinity;
  return boundedVarchar(x + Math.max(Math.floor((x * y) / 2), y) * (x + 1));
}

/** `use` is given the call's third argument. */
function regexpFunction(
  signature: string,
  description: string,
  sql: ScalarFunction["sql"],
  use: (third?: KnownArgument) => PatternUse,
  { returns, ...options }: Partial<ScalarFunction> & { returns: (types: readonly SqlType[]) => SqlType },
): ScalarFunction {
  return scalar(signature, description, sql, {
    javascript: "look-around, back-references, possessive or non-constant patterns, and some empty matches",
    mayFail: ([, pattern, third]) => {
      const compiled = compileIfExact(pattern, use(third), "js");
      return !compiled || compiled instanceof SkeinError;
    },
    returns: (types, constants) => {
      const [, pattern, third] = types.map((type, index) => ({ type, constant: constants[index] }));
      refuseUnsupported(compileIfExact(pattern, use(third), "re2"));
      return returns(types);
    },
    ...options,
  });
}

const fixedResult = (type: SqlType): { returns: () => SqlType } => ({ returns: () => type });

export const REGEXP_FUNCTIONS: readonly ScalarFunction[] = [
  regexpFunction(
    "regexp_like(varchar, varchar): boolean",
    "Whether the pattern occurs in the text",
    (_, text, pattern) =>
      onRe2(text, pattern, MATCH_ONLY, (source) => `regexp_matches(${text}, ${source})`, likeScript(text, pattern)),
    () => MATCH_ONLY,
    fixedResult(BOOLEAN),
  ),
  regexpFunction(
    "regexp_count(varchar, varchar): bigint",
    "The number of matches",
    (k, text, pattern) => `len(${extractAll(k, text, pattern)})`,
    () => EVERY_MATCH,
    fixedResult(BIGINT),
  ),
  regexpFunction(
    "regexp_extract(varchar, varchar): varchar",
    "The first match, or NULL",
    extract,
    readsGroup,
    NO_LONGER,
  ),
  regexpFunction(
    "regexp_extract(varchar, varchar, bigint): varchar",
    "A group of the first match",
    extract,
    readsGroup,
    NO_LONGER,
  ),
  regexpFunction("regexp_extract_all(varchar, varchar): array(varchar)", "Every match", extractAll, readsGroup, PIECES),
  regexpFunction(
    "regexp_extract_all(varchar, varchar, bigint): array(varchar)",
    "A group of every match",
    extractAll,
    readsGroup,
    PIECES,
  ),
  ...[
    ["", "Where the first match starts, or -1"],
    [", integer", "Where the first match from a position on starts, or -1"],
    [", integer, integer", "Where the nth match from a position on starts, or -1"],
  ].map(([further, description = ""]) =>
    regexpFunction(`regexp_position(varchar, varchar${further}): integer`, description, position, () => EVERY_MATCH, {
      ...fixedResult(INTEGER),
      javascript: "a later start or match, anchors, look-around, and patterns that are not constant",
      mayFail: true,
    }),
  ),
  regexpFunction("regexp_replace(varchar, varchar): varchar", "Removes every match", replace, replacesWith, NO_LONGER),
  regexpFunction(
    "regexp_replace(varchar, varchar, varchar): varchar",
    "Replaces every match; $1 stands for its first group",
    replace,
    replacesWith,
    { returns: replacedType },
  ),
  regexpFunction(
    "regexp_replace(varchar, varchar, function(array(varchar), varchar)): varchar",
    "Replaces every match by a function of its groups",
    replaceByLambda,
    () => EVERY_GROUP,
    { ...fixedResult(VARCHAR), javascript: true },
  ),
  asInPostgres("regexp_replace(varchar, varchar, varchar, varchar): varchar", "PostgreSQL's, with its flags"),
  asInPostgres("regexp_like(varchar, varchar, varchar): boolean", "PostgreSQL's, with its flags"),
  asInPostgres("regexp_count(varchar, varchar, integer): integer", "PostgreSQL's, from a position on"),
  asInPostgres("regexp_count(varchar, varchar, integer, varchar): integer", "PostgreSQL's, with a position and flags"),
  regexpFunction(
    "regexp_split(varchar, varchar): array(varchar)",
    "The pieces between the matches",
    split,
    () => EVERY_MATCH,
    PIECES,
  ),
];
