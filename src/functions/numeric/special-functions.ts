/** The normal and beta distributions, which the kernel lacks. Results are good to about 14 digits. */

const MAX_TERMS = 100_000;
const TINY = 1e-300;

/** 1 / (b(1) + a(2) / (b(2) + a(3) / ...)), by Lentz's method. */
function continuedFraction(a: (n: number) => number, b: (n: number) => number): number {
  let denominator = b(1) || TINY;
  let c = denominator;
  let d = 0;
  for (let n = 2; n < MAX_TERMS; n++) {
    d = 1 / (b(n) + a(n) * d || TINY);
    c = b(n) + a(n) / c || TINY;
    denominator *= c * d;
    if (!(Math.abs(c * d - 1) > Number.EPSILON)) break;
  }
  return 1 / denominator;
}

/** The probability that a standard normal variable is below `z`. */
export function normalCdf(z: number): number {
  if (!Number.isFinite(z)) return (Math.sign(z) + 1) / 2;
  const density = Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);
  if (Math.abs(z) > 2) {
    const tail =
      density *
      continuedFraction(
        (n) => n - 1,
        () => Math.abs(z),
      );
    return z < 0 ? tail : 1 - tail;
  }
  let sum = 0;
  let term = z;
  for (let n = 3; sum + term !== sum; n += 2) {
    sum += term;
    term *= (z * z) / n;
  }
  return 0.5 + density * sum;
}

const STIRLING_TERMS = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156];

function logGamma(x: number): number {
  let shifted = x;
  let product = 1;
  // Stirling's series is accurate only for large arguments.
  while (shifted < 10) product *= shifted++;
  const series = STIRLING_TERMS.reduce((sum, term, index) => sum + term / shifted ** (2 * index + 1), 0);
  return (shifted - 0.5) * Math.log(shifted) - shifted + Math.log(Math.sqrt(2 * Math.PI) / product) + series;
}

/** The regularized incomplete beta function. */
export function betaCdf(a: number, b: number, x: number): number {
  if (x <= 0 || x >= 1) return x <= 0 ? 0 : 1;
  // The fraction converges quickly only on this side of the mean.
  return x <= (a + 1) / (a + b + 2) ? betaTail(a, b, x) : 1 - betaTail(b, a, 1 - x);
}

function betaTail(a: number, b: number, x: number): number {
  const numerator = (n: number): number => {
    const m = Math.floor((n - 1) / 2);
    return n % 2 === 1
      ? (m * (b - m) * x) / ((a + 2 * m - 1) * (a + 2 * m))
      : (-(a + m) * (a + b + m) * x) / ((a + 2 * m) * (a + 2 * m + 1));
  };
  const logBeta = logGamma(a) + logGamma(b) - logGamma(a + b);
  return (Math.exp(a * Math.log(x) + b * Math.log1p(-x) - logBeta) / a) * continuedFraction(numerator, () => 1);
}

/** Where a rising function reaches `target`, by bisection. */
function solve(increasingFunction: (x: number) => number, target: number, low: number, high: number): number {
  const middle = (low + high) / 2;
  const value = increasingFunction(middle);
  if (middle === low || middle === high || value === target) return middle;
  return value < target
    ? solve(increasingFunction, target, middle, high)
    : solve(increasingFunction, target, low, middle);
}

/** Only the lower tail has the digits to tell small probabilities apart. */
export const inverseNormalCdf = (p: number): number =>
  p > 0.5 ? -inverseNormalCdf(1 - p) : solve(normalCdf, p, -40, 40);

export const inverseBetaCdf = (a: number, b: number, p: number): number =>
  p === 0 || p === 1 ? p : solve((x) => betaCdf(a, b, x), p, 0, 1);
