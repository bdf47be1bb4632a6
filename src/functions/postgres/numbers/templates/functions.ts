import { unlessFailing } from "../../../../types/errors.ts";
import { isFloating } from "../../../../types/sql-type.ts";
import type { FormContext, Operand, ScalarFunction } from "../../../definition.ts";
import { scalar } from "../../../definition.ts";
import { withFallback } from "../../../fallback.ts";
import { castTo } from "../../../numeric/decimals.ts";
import { memoizeLast, scriptFunction } from "../../../script-function.ts";
import { trustedDigits } from "../conversions.ts";
import { fitNumeric } from "../exact.ts";
import { readKernelText } from "../numeric-representation.ts";
import { asDouble, structText } from "../numeric-sql.ts";
import { readInKernel, writeInKernel } from "./kernel-forms.ts";
import { readNumber } from "./reading.ts";
import type { NumberTemplate } from "./template.ts";
import { parseNumberTemplate } from "./template.ts";
import { writeNumber } from "./writing.ts";

const templateOf = memoizeLast(parseNumberTemplate);

/** An integer is written like a double in scientific notation. */
const writeExact = scriptFunction(
  "exact_to_char",
  ["varchar", "varchar", "boolean"],
  "varchar",
  (text, template, isInt) => {
    const parsed = templateOf(template);
    return writeNumber(
      isInt && parsed.patterns.has("EEEE") ? { float: Number(text), trusted: 15 } : readKernelText(text),
      parsed,
    );
  },
);

const writeFloat = scriptFunction(
  "float_to_char",
  ["double", "varchar", "bigint"],
  "varchar",
  (float, template, trusted) => writeNumber({ float, trusted: Number(trusted) }, templateOf(template)),
);

const constantTemplate = ({ constant }: Operand): NumberTemplate | undefined =>
  typeof constant === "string" ? unlessFailing(() => templateOf(constant)) : undefined;

function toChar(k: FormContext, value: Operand, template: Operand): string {
  const { type } = value;
  const general = isFloating(type)
    ? writeFloat(asDouble(value), template, String(trustedDigits(type)))
    : writeExact(`CAST(${value} AS VARCHAR)`, template, String(type.kind === "integer"));
  const known = constantTemplate(template);
  const usual = known && writeInKernel(k, value, known);
  return usual ? withFallback(value, usual, general) : general;
}

const readScript = scriptFunction("to_number", ["varchar", "varchar"], "varchar", (text, template) =>
  template === "" ? null : structText(fitNumeric(readNumber(text, templateOf(template)))),
);

function toNumber(k: FormContext, text: Operand, template: Operand): string {
  const general = castTo(readScript(text, template), k.result);
  const known = constantTemplate(template);
  const usual = known && readInKernel(text, known);
  return usual ? withFallback(text, usual, general) : general;
}

const WRITES = {
  mayFail: true,
  javascript: "a template with more than digits, a point, commas, FM and text around them",
};

export const TEMPLATE_FUNCTIONS: readonly ScalarFunction[] = [
  ...["integer", "bigint", "decimal", "numeric", "real", "double"].map((kind) =>
    scalar(`to_char(${kind}, varchar): varchar`, "A number in a template, such as 'FM999,990.00'", toChar, WRITES),
  ),
  scalar("to_number(varchar, varchar): numeric", "The number in a text, by a template", toNumber, {
    mayFail: true,
    javascript: "all but plain digits",
  }),
];
