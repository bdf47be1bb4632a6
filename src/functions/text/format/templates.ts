/** The number templates of PostgreSQL's `to_char`, in the C locale. */
import { SkeinError } from "../../../types/errors.ts";
import { parseDigits, toFixedText } from "./digits.ts";

/** Text, and a sign, may stand on either side of the digits. */
const TEMPLATE = /^(FM)?([$ ]*)(S?)((?:[90][90,G]*)?)(?:([.D])([90]*))?(S|MI|PR)?([%$ ]*)$/;

export function parseTemplate(template: string): RegExpExecArray {
  const parts = TEMPLATE.exec(template.toUpperCase());
  if (parts && /[90]/.test(template) && !(parts[3] && parts[7])) return parts;
  throw new SkeinError(
    "NOT_SUPPORTED",
    `to_char does not support the number template '${template}'; it knows FM, 9, 0, the comma, G, the point, D, S, MI, PR, $ and %`,
  );
}

/** Leading zeros are left out, up to the template's first 0. */
function wholePart(slots: string, digits: string): string {
  const slotCount = slots.replace(/[,G]/g, "").length;
  const firstZero = slots.replace(/[,G]/g, "").indexOf("0");
  const shown = [...digits.padStart(firstZero < 0 ? 0 : slotCount - firstZero, "0")];
  let text = "";
  for (const slot of [...slots].reverse()) {
    if (shown.length > 0) text = (slot === "," || slot === "G" ? "," : shown.pop()) + text;
  }
  return text;
}

export function applyTemplate(value: string, template: string): string {
  const [, compact, prefix, signBefore, whole = "", point, fraction = "", signAfter, suffix] = parseTemplate(template);
  if (!/\d/.test(value)) throw new SkeinError("NOT_SUPPORTED", "to_char does not support NaN or infinity");
  const rounded = toFixedText(parseDigits(value), fraction.length);
  const isNegative = value.startsWith("-") && /[1-9]/.test(rounded);
  let [integer = "", decimals = ""] = rounded.split(".");
  if (integer === "0" && fraction !== "") integer = "";
  const slotCount = whole.replace(/[,G]/g, "").length;
  if (integer.length > slotCount) {
    integer = "#".repeat(slotCount);
    decimals = "#".repeat(fraction.length);
  }
  if (compact) decimals = decimals.replace(/0+$/, "").padEnd(fraction.lastIndexOf("0") + 1, "0");
  const integerText = wholePart(whole, integer) || (decimals === "" ? "0" : "");
  const blank = compact ? "" : " ";
  const signs: Record<string, readonly [string, string]> = {
    "": [isNegative ? "-" : signBefore ? "+" : blank, ""],
    S: ["", isNegative ? "-" : "+"],
    MI: ["", isNegative ? "-" : blank],
    PR: isNegative ? ["<", ">"] : [blank, blank],
  };
  const [before, after] = signs[signAfter ?? ""] ?? [];
  const padding = blank.repeat(Math.max(0, whole.length - integerText.length));
  return `${prefix}${padding}${before}${integerText}${point ? "." : ""}${decimals}${after}${suffix}`;
}
