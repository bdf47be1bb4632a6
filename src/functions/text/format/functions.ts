import { present, SkeinError } from "../../../types/errors.ts";
import {
  decimal,
  formatType,
  isFloating,
  isInteger,
  isNested,
  isNumeric,
  type SqlType,
  timestamp,
  VARCHAR,
} from "../../../types/sql-type.ts";
import { refuseInfinity } from "../../datetime/infinity.ts";
import { type FormContext, type KnownArgument, type Operand, type ScalarFunction, scalar } from "../../definition.ts";
import { withFallback } from "../../fallback.ts";
import { postgresName } from "../../postgres/names.ts";
import { quoteText } from "../../representation.ts";
import { scriptFunction } from "../../script-function.ts";
import { attempt, constantText, delegateTo, invalidArgument, refuseUnsupported } from "../forms.ts";
import { parseDigits } from "./digits.ts";
import { type ArgumentKind, applyFormat, nullText, parseFormat } from "./formatter.ts";
import { kernelWriter } from "./kernel-forms.ts";

function kindOf(type: SqlType): ArgumentKind {
  const { kind } = type;
  if (kind === "boolean" || kind === "real" || kind === "double" || kind === "decimal") return kind;
  if (kind === "numeric") return "decimal";
  if (kind === "date" || kind === "time" || kind === "timestamp" || kind === "timestamptz") return "moment";
  if (kind === "varbinary" || isNested(type)) {
    throw new SkeinError("NOT_SUPPORTED", `Type not supported for formatting: ${formatType(type)}`);
  }
  return isInteger(type) ? "integer" : "text";
}

/** The value as the text that the formatter reads. */
function argumentText(k: FormContext, value: Operand): string {
  const { type } = value;
  if (isFloating(type) || type.kind === "json") return `CAST(${value} AS VARCHAR)`;
  if (type.kind !== "timestamptz") return refuseInfinity(k, [value], k.cast(value, VARCHAR).sql);
  const local = k.cast(value, timestamp(type.precision));
  const offset = `date_diff('second', struct_extract(${value}, 'utc'), ${local})`;
  return `${k.cast(local, VARCHAR)} || '|' || ${offset} || '|' || struct_extract(${value}, 'tz')`;
}

const formatScript = scriptFunction(
  "format",
  ["varchar", "varchar", "array(varchar)"],
  "varchar",
  (format, kinds, values) => applyFormat(format, kinds.split(" ") as ArgumentKind[], values),
);

type Piece = (k: FormContext, values: readonly Operand[]) => string;

/** The pieces of a constant format, if the kernel can write them all. */
function kernelPieces([format, ...values]: readonly KnownArgument[]): Piece[] | undefined {
  const text = constantText(format);
  const parts = text === undefined ? undefined : attempt(() => parseFormat(text));
  if (!Array.isArray(parts)) return undefined;
  const pieces = parts.flatMap((part): Piece[] => {
    if (typeof part === "string") return [() => quoteText(part)];
    const type = values[part.argument]?.type;
    const write = type && kernelWriter(part, type);
    if (!write) return [];
    return [
      (k, operands) => {
        const value = present(operands[part.argument]);
        return `CASE WHEN ${value} IS NULL THEN ${quoteText(nullText(part))} ELSE ${write(k, value)} END`;
      },
    ];
  });
  return pieces.length === parts.length ? pieces : undefined;
}

function format(k: FormContext, template: Operand, ...values: Operand[]): string {
  const kinds = values.map(({ type }) => kindOf(type)).join(" ");
  const general = formatScript(template, `'${kinds}'`, `[${values.map((value) => argumentText(k, value)).join(", ")}]`);
  const pieces = kernelPieces([template, ...values])?.map((piece) => piece(k, values));
  return pieces ? withFallback(template, pieces.join(" || ") || "''", general) : general;
}

const UNITS = ["", "K", "M", "B", "T", "Q"];

/** As in Trino, any fraction is dropped first, and a negative number always gets two decimals. */
const compactScript = scriptFunction("format_number", ["double"], "varchar", (value) => {
  let scaled = Math.trunc(Math.max(-(2 ** 63), Math.min(value || 0, 2 ** 63)));
  let unit = 0;
  for (; Math.abs(scaled) >= 1000 && unit < UNITS.length - 1; unit++) scaled /= 1000;
  const places = scaled < 10 ? 2 : scaled < 100 ? 1 : 0;
  return `${Number(scaled.toFixed(places))}${UNITS[unit]}`;
});

const SIZE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB", "EB", "ZB", "YB"];

const dataSizeScript = scriptFunction("parse_data_size", ["varchar"], "varchar", (text) => {
  const [, amount, unit = ""] = /^(\d+(?:\.\d*)?|\.\d+)(\w+)$/.exec(text) ?? [];
  if (!amount || !SIZE_UNITS.includes(unit)) throw invalidArgument(`Invalid data size: '${text}'`);
  const { unscaled, scale } = parseDigits(amount);
  const bytes = (unscaled * 1024n ** BigInt(SIZE_UNITS.indexOf(unit))) / 10n ** BigInt(scale);
  if (bytes >= 10n ** 38n) throw new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", `Value out of range: '${text}'`);
  return String(bytes);
});

export const FORMAT_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("format(varchar, any...): varchar", "The values in a format string of Java's, such as '%s: %,.2f'", format, {
    calledOnNull: true,
    mayFail: (args) => kernelPieces(args) === undefined || args.some(({ type }) => type.kind === "date"),
    javascript: "anything but a constant format with %s, %d, %x and %f",
    returns: (types, [template]) => {
      types.forEach(kindOf);
      if (typeof template === "string") refuseUnsupported(attempt(() => parseFormat(template)));
      return VARCHAR;
    },
  }),
  scalar("format_number(double): varchar", "The number in short, such as 1.23M", delegateTo(compactScript), {
    javascript: true,
  }),
  scalar("parse_data_size(varchar): decimal", "The bytes in a size such as '2.3MB'", delegateTo(dataSizeScript), {
    aliases: ["parse_presto_data_size"],
    returns: () => decimal(38, 0),
    mayFail: true,
    javascript: true,
  }),
  scalar(
    "to_char(any, varchar): varchar",
    "A number in a template of PostgreSQL's, such as 'FM999,990.00'",
    (k, value, template) => k.call(postgresName("to_char"), value, template).sql,
    {
      accepts: ([type]) => type !== undefined && isNumeric(type),
      mayFail: true,
      javascript: "a template with more than digits, a point, commas, FM and text around them",
    },
  ),
];
