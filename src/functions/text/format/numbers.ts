/** Numbers as java.util.Formatter writes them. It rounds the shortest digits of a double, half up. */
import { type Digits, exponentOf, parseDigits, toFixedText, withSignificant } from "./digits.ts";

export interface Specifier {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  /** In lower case. */
  readonly conversion: string;
}

/** The sign, separators and zeros that the flags ask for. */
function decorate(magnitude: string, isNegative: boolean, { flags, width }: Specifier): string {
  const positive = flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
  const negative = flags.includes("(") ? ["(", ")"] : ["-", ""];
  const [before = "", after = ""] = isNegative ? negative : [positive];
  const grouped = flags.includes(",")
    ? magnitude.replace(/^\d+/, (whole) => whole.replace(/\B(?=(?:\d{3})+$)/g, ","))
    : magnitude;
  return before + (flags.includes("0") ? grouped.padStart(width - before.length - after.length, "0") : grouped) + after;
}

export function formatInteger(text: string, specifier: Specifier): string {
  const { conversion, flags, width } = specifier;
  if (conversion === "d") return decorate(text.replace("-", ""), text.startsWith("-"), specifier);
  const digits = BigInt.asUintN(64, BigInt(text)).toString(conversion === "x" ? 16 : 8);
  const prefix = flags.includes("#") ? (conversion === "x" ? "0x" : "0") : "";
  return prefix + (flags.includes("0") ? digits.padStart(width - prefix.length, "0") : digits);
}

const withPoint = (text: string, flags: string): string =>
  flags.includes("#") && !text.includes(".") ? `${text}.` : text;

function scientific(digits: Digits, places: number, flags: string): string {
  const rounded = digits.unscaled === 0n ? digits : withSignificant(digits, places + 1);
  const exponent = exponentOf(rounded);
  const mantissa = withPoint(toFixedText({ ...rounded, scale: rounded.scale + exponent }, places), flags);
  return `${mantissa}e${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
}

/** `%g` counts significant digits, and is scientific for the very small and for what they cannot hold. */
function general(digits: Digits, significant: number, isDecimal: boolean): string {
  // Java looks at a double after rounding, and at a decimal before.
  const exponent = exponentOf(isDecimal || digits.unscaled === 0n ? digits : withSignificant(digits, significant));
  const isPlain = exponent >= -4 && exponent < significant && (digits.unscaled !== 0n || digits.scale === 0);
  return isPlain ? toFixedText(digits, significant - 1 - exponent) : scientific(digits, significant - 1, "");
}

export function formatFraction(value: number | string, specifier: Specifier): string {
  const { conversion, flags, precision = 6 } = specifier;
  const text = String(value);
  const isNegative = text.startsWith("-") || Object.is(value, -0);
  if (text === "NaN") return text;
  if (text.endsWith("Infinity")) return decorate("Infinity", isNegative, { ...specifier, width: 0 });
  const digits = parseDigits(text);
  if (conversion === "f") return decorate(withPoint(toFixedText(digits, precision), flags), isNegative, specifier);
  const magnitude =
    conversion === "e"
      ? scientific(digits, precision, flags)
      : general(digits, precision || 1, typeof value === "string");
  return decorate(magnitude, isNegative, specifier);
}

/** Java's Double.toString, from the shortest digits. */
export function floatingText(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  const magnitude = Math.abs(value);
  const isPlain = magnitude === 0 || (magnitude >= 1e-3 && magnitude < 1e7);
  const [mantissa = "", exponent] = (isPlain ? String(magnitude) : magnitude.toExponential()).split("e");
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  return `${sign}${withZeroFraction(mantissa)}${exponent ? `E${Number(exponent)}` : ""}`;
}

const withZeroFraction = (text: string): string => (text.includes(".") ? text : `${text}.0`);

/** Java's BigDecimal.toString, which is scientific below a millionth. */
export function decimalText(text: string): string {
  const digits = parseDigits(text);
  if (exponentOf(digits) >= -6) return text;
  const mantissa = String(digits.unscaled).replace(/^\d(?=\d)/, "$&.");
  return `${text.startsWith("-") ? "-" : ""}${mantissa}E${exponentOf(digits)}`;
}
