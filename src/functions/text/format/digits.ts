/** A number without its sign, as `unscaled` × 10^-`scale`. */
export interface Digits {
  readonly unscaled: bigint;
  readonly scale: number;
}

/** Reads a finite number such as `-12.50` or `1.5e+21`. */
export function parseDigits(text: string): Digits {
  const [mantissa = "", exponent = "0"] = text.replace("-", (sign, at) => (at === 0 ? "" : sign)).split(/e/i);
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { unscaled: BigInt(whole + fraction), scale: fraction.length - Number(exponent) };
}

/** The power of ten of the first digit. */
export const exponentOf = ({ unscaled, scale }: Digits): number => String(unscaled).length - 1 - scale;

/** Rounds half up, or adds zeros. */
function withScale({ unscaled, scale }: Digits, wanted: number): Digits {
  const factor = 10n ** BigInt(Math.abs(wanted - scale));
  return { unscaled: wanted >= scale ? unscaled * factor : (unscaled + factor / 2n) / factor, scale: wanted };
}

/** With exactly this many digits after the point. */
export function toFixedText(digits: Digits, places: number): string {
  const text = String(withScale(digits, places).unscaled).padStart(places + 1, "0");
  return places === 0 ? text : `${text.slice(0, -places)}.${text.slice(-places)}`;
}

export const withSignificant = (digits: Digits, count: number): Digits =>
  withScale(digits, count - 1 - exponentOf(digits));
