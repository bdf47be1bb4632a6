/** to_char. The kernel computes the fields; JavaScript lays them out only where the template is not constant. */

import { present, SkeinError, unlessFailing } from "../../../../types/errors.ts";
import { pad } from "../../../datetime/calendar.ts";
import { periodOf } from "../../../datetime/periods.ts";
import type { FormContext, KnownArgument, Operand, Period, ScalarFunction } from "../../../definition.ts";
import { scalar } from "../../../definition.ts";
import { quoteText } from "../../../representation.ts";
import { scriptFunction } from "../../../script-function.ts";
import { wallClock } from "../clocks.ts";
import type { FieldValues } from "./field-values.ts";
import { intervalValues, momentValues } from "./field-values.ts";
import type { FieldName, FieldNode, TemplateNode } from "./template.ts";
import { parseTemplate } from "./template.ts";

/** The minus of these comes on top of their width. That of the others is part of it. */
const SIGN_APART: readonly FieldName[] = ["year", "century", "month", "hour", "clockHour", "minute", "second"];

const widthOf = ({ field, fills, width = 1 }: FieldNode): number => (fills && field !== "microsecond" ? 1 : width);

function paddedNames({ names = [], fills }: FieldNode): string[] {
  const width = fills ? 0 : Math.max(...names.map(({ length }) => length));
  return names.map((name) => name.padEnd(width));
}

/** For a last digit of 0 to 3; the teens and all others are like 0. */
const ordinalEndings = ({ ordinal }: FieldNode): string[] =>
  (ordinal === "TH" ? "TH ST ND RD" : "th st nd rd").split(" ");

/** An interval has no place on the calendar. */
function requireOfInterval({ key, field, names }: FieldNode, isKnown: boolean): void {
  if (isKnown && (!names || field === "halfDay")) return;
  if (/^(Q|RM|J|IW|IDDD|IY*)$/.test(key))
    throw new SkeinError("NOT_SUPPORTED", `The pattern ${key} is not supported for an interval`);
  throw new SkeinError("INVALID_FUNCTION_ARGUMENT", `An interval has no value for the pattern ${key}`);
}

function printField(node: FieldNode, value: string): string {
  const { field, names, width, modulus, divisor = 1, ordinal } = node;
  if (names) return paddedNames(node)[Number(value) - 1] ?? "";
  if (field === "zoneName" && node.isLowerCase) return value.toLowerCase();
  if (width === undefined && field !== "groupedYear") return value;
  const number = Math.trunc(modulus ? Number(value) % modulus : Number(value) / divisor);
  const text =
    width === undefined ? value : pad(number, widthOf(node) - Number(number < 0 && !SIGN_APART.includes(field)));
  return ordinal ? text + ordinalEndings(node)[Number(/(?<!1)[123]$/.exec(text)?.[0] ?? 0)] : text;
}

const printScript = scriptFunction(
  "print_template",
  ["varchar", "varchar", "array(varchar)", "boolean"],
  "varchar",
  (format, fields, values, isInterval) => {
    const names = fields.split(" ");
    const texts = parseTemplate(format).map((node) => {
      if (node.kind !== "field") return node.kind === "fixed" ? "" : node.text;
      if (isInterval) requireOfInterval(node, names.includes(node.field));
      return printField(node, values[names.indexOf(node.field)] ?? "");
    });
    return format === "" ? null : texts.join("");
  },
);

function fieldSql(k: FormContext, node: FieldNode, value: string): string {
  const { field, names, width, modulus, divisor, ordinal } = node;
  if (names) return `[${paddedNames(node).map(quoteText).join(", ")}][${value}]`;
  if (field === "zoneName" && node.isLowerCase) return `lower(${value})`;
  if (width === undefined && field !== "groupedYear") return value;
  const number = `${value}${modulus ? ` % ${modulus}` : ""}${divisor ? ` // ${divisor}` : ""}`;
  const padded = (extra: number): string => `'%0${widthOf(node) + extra}d'`;
  const layout = SIGN_APART.includes(field)
    ? `CASE WHEN ${number} < 0 THEN ${padded(1)} ELSE ${padded(0)} END`
    : padded(0);
  const text = width === undefined ? value : `printf(${layout}, ${number})`;
  if (!ordinal) return text;
  const [other, ...endings] = ordinalEndings(node).map(quoteText);
  const cases = (digits: string): string[] =>
    endings.map((ending, index) => `WHEN ${digits} LIKE '%${index + 1}' AND ${digits} NOT LIKE '%1_' THEN ${ending}`);
  return k.bind(text, (digits) => `${digits} || CASE ${cases(digits).join(" ")} ELSE ${other} END`);
}

/** What the kernel's strftime prints alike, from the year 1 on. */
const SPECIFIERS: Readonly<Record<string, string>> = {
  YYYY: "%Y",
  YY: "%y",
  MM: "%m",
  DD: "%d",
  DDD: "%j",
  IW: "%V",
  HH24: "%H",
  HH12: "%I",
  HH: "%I",
  MI: "%M",
  SS: "%S",
  MS: "%g",
  US: "%f",
  FMMM: "%-m",
  FMDD: "%-d",
  FMHH12: "%-I",
  FMHH24: "%-H",
  Jan: "%b",
  FMJanuary: "%B",
  Sun: "%a",
  FMSunday: "%A",
  AM: "%p",
};

function specifierOf(node: TemplateNode): string | undefined {
  if (node.kind !== "field") return node.kind === "fixed" ? "" : node.text.replace("%", "%%");
  const name = node.names?.[0] ?? node.key;
  return node.ordinal ? undefined : SPECIFIERS[node.fills ? `FM${name}` : name];
}

/** With `local`, each run of nodes that strftime knows becomes one call of it. */
function templateSql(k: FormContext, nodes: readonly TemplateNode[], values: FieldValues, local?: string): string {
  const pieces: string[] = [];
  let run = "";
  const endRun = (): void => {
    if (run !== "") pieces.push(local ? `strftime(${local}, ${quoteText(run)})` : quoteText(run));
    run = "";
  };
  for (const node of nodes) {
    const specifier = local ? specifierOf(node) : undefined;
    if (specifier !== undefined) run += specifier;
    else if (node.kind === "field") {
      endRun();
      pieces.push(fieldSql(k, node, present(values[node.field])));
    } else if (node.kind !== "fixed") run += node.text;
  }
  endRun();
  return pieces.length === 1 ? present(pieces[0]) : `concat(${pieces.join(", ") || "''"})`;
}

const MAX_COMPILED_NODES = 200;

/** Undefined where a row must find the template's fault, or JavaScript is to lay it out. */
function constantTemplate(
  format: KnownArgument | undefined,
  intervalFields?: FieldValues,
): readonly TemplateNode[] | undefined {
  const text = format?.constant;
  if (typeof text !== "string" || text === "") return undefined;
  return unlessFailing(() => {
    const nodes = parseTemplate(text);
    for (const node of nodes) {
      if (intervalFields && node.kind === "field") requireOfInterval(node, node.field in intervalFields);
    }
    return nodes.length <= MAX_COMPILED_NODES ? nodes : undefined;
  });
}

function printByScript(format: Operand, values: FieldValues, isInterval: boolean): string {
  const texts = Object.entries(values).map(([field, sql]) =>
    field === "zoneName"
      ? `CASE WHEN regexp_matches(${format}, '(TZ|tz)($|[^HMhm])') THEN ${sql} END`
      : `CAST(${sql} AS VARCHAR)`,
  );
  return printScript(format, `'${Object.keys(values).join(" ")}'`, `[${texts.join(", ")}]`, String(isInterval));
}

function printMoment(k: FormContext, value: Operand, format: Operand): string {
  const nodes = constantTemplate(format);
  return k.bind(wallClock(k, value), (local) => {
    const values = momentValues(k, value, local);
    if (!nodes) return `CASE WHEN isfinite(${local}) THEN ${printByScript(format, values, false)} END`;
    return `CASE WHEN ${local} BETWEEN TIMESTAMP '0001-01-01' AND TIMESTAMP '10000-01-01' THEN ${templateSql(k, nodes, values, local)}
      WHEN isfinite(${local}) THEN ${templateSql(k, nodes, values)} END`;
  });
}

function printInterval(k: FormContext, span: Operand, format: Operand): string {
  const values = intervalValues(span);
  const nodes = constantTemplate(format, values);
  return `CASE WHEN ${span} IS NOT NULL THEN ${nodes ? templateSql(k, nodes, values) : printByScript(format, values, true)} END`;
}

function printedPeriod([value, format]: readonly KnownArgument[]): Period | undefined {
  const fields = constantTemplate(format)?.flatMap((node) => (node.kind === "field" ? node.field : []));
  return fields && periodOf(fields, present(value).type);
}

export const TEMPLATE_PRINTERS: readonly ScalarFunction[] = ["timestamp", "timestamptz", "interval"].map((kind) =>
  scalar(
    `to_char(${kind}, varchar): varchar`,
    "The value as text, by a template such as YYYY-MM-DD",
    kind === "interval" ? printInterval : printMoment,
    {
      mayFail: ([, format]) => kind === "interval" || !constantTemplate(format),
      period: printedPeriod,
      javascript: "a template that is not constant, or has a region's abbreviation",
    },
  ),
);
