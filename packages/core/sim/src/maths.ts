// Engines round Math.sin and its kin differently. These use only + - * / % and Math.sqrt, which IEEE 754 fixes to
// the bit, so every engine agrees. Each reduces its argument to a short interval, then sums a Taylor series.

const { PI, LN2, SQRT2 } = Math;
// PI / 2 and LN2, each split so that the first part times a modest whole number is exact.
const HALF_PI_HIGH = 1.5707963267341256;
const HALF_PI_LOW = 6.077100506506192e-11;
const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;
/** Beyond this, the split of PI / 2 is no longer exact. */
const LARGE_ANGLE = 1_000_000;

const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));
const coefficients = (length: number, term: (n: number) => number): Float64Array =>
  Float64Array.from({ length }, (_, n) => term(n));
const SINE = coefficients(9, (n) => 1 / factorial(2 * n + 1));
const COSINE = coefficients(9, (n) => 1 / factorial(2 * n));
const EXPONENTIAL = coefficients(14, (n) => 1 / factorial(n));
/** Of both atan and atanh, which differ only in the sign of the square. */
const ARCTANGENT = coefficients(12, (n) => 1 / (2 * n + 1));

function series(terms: Float64Array, x: number): number {
  let sum = 0;
  for (let n = terms.length - 1; n >= 0; n--) sum = sum * x + terms[n];
  return sum;
}

/** The sine of `x` plus some quarter turns. */
function turnedSine(x: number, quarters: number): number {
  if (Math.abs(x) > LARGE_ANGLE) x %= 2 * PI;
  const nearest = Math.round(x / (PI / 2));
  const rest = nearest === 0 ? x : x - nearest * HALF_PI_HIGH - nearest * HALF_PI_LOW;
  const quadrant = nearest + quarters;
  const value = quadrant & 1 ? series(COSINE, -rest * rest) : rest * series(SINE, -rest * rest);
  return quadrant & 2 ? -value : value;
}

export const sin = (x: number): number => turnedSine(x, 0);
export const cos = (x: number): number => turnedSine(x, 1);
export const tan = (x: number): number => sin(x) / cos(x);

/** For `x` from 0 to 1. Halving the angle twice leaves a tangent under 0.2. */
function smallArctangent(x: number): number {
  const half = x / (1 + Math.sqrt(1 + x * x));
  const quarter = half / (1 + Math.sqrt(1 + half * half));
  return 4 * quarter * series(ARCTANGENT, -quarter * quarter);
}

const isNegative = (x: number): boolean => x < 0 || Object.is(x, -0);

export function atan2(y: number, x: number): number {
  const rise = Math.abs(y);
  const run = Math.abs(x);
  let angle: number;
  if (rise === run) angle = rise === 0 ? 0 : PI / 4;
  else angle = rise < run ? smallArctangent(rise / run) : PI / 2 - smallArctangent(run / rise);
  if (isNegative(x)) angle = PI - angle;
  return isNegative(y) ? -angle : angle;
}

export const atan = (x: number): number => atan2(x, 1);
export const asin = (x: number): number => atan2(x, Math.sqrt((1 - x) * (1 + x)));
export const acos = (x: number): number => atan2(Math.sqrt((1 - x) * (1 + x)), x);

export function hypot(x: number, y: number): number {
  const squared = x * x + y * y;
  if (squared > 1e-290 && squared < Infinity) return Math.sqrt(squared);
  if (Math.abs(x) === Infinity || Math.abs(y) === Infinity) return Infinity;
  const scale = Math.max(Math.abs(x), Math.abs(y));
  return scale && scale * Math.sqrt((x / scale) * (x / scale) + (y / scale) * (y / scale));
}

function wholePower(base: number, exponent: number): number {
  let power = 1;
  for (let bits = Math.abs(exponent); bits > 0; bits >>= 1, base *= base) if (bits & 1) power *= base;
  return exponent < 0 ? 1 / power : power;
}

export function exp(x: number): number {
  if (Math.abs(x) > 750) return x > 0 ? Infinity : 0;
  const doublings = Math.round(x / LN2);
  const rest = x - doublings * LN2_HIGH - doublings * LN2_LOW;
  // In two halves, since 2 to the whole of it can overflow where the result does not.
  const half = doublings >> 1;
  return series(EXPONENTIAL, rest) * wholePower(2, half) * wholePower(2, doublings - half);
}

/** The natural logarithm. */
export function log(x: number): number {
  if (!(x > 0)) return x === 0 ? -Infinity : NaN;
  if (x === Infinity) return x;
  let doublings = 0;
  for (; x > SQRT2; x /= 2) doublings++;
  for (; x < SQRT2 / 2; x *= 2) doublings--;
  const ratio = (x - 1) / (x + 1);
  return doublings * LN2_HIGH + (2 * ratio * series(ARCTANGENT, ratio * ratio) + doublings * LN2_LOW);
}

export function pow(base: number, exponent: number): number {
  const whole = Number.isInteger(exponent);
  if (whole && Math.abs(exponent) <= 1024) return wholePower(base, exponent);
  if (base < 0 && !whole && Number.isFinite(base) && Number.isFinite(exponent)) return NaN;
  const size = exponent === 0.5 ? Math.sqrt(Math.abs(base)) : exp(exponent * log(Math.abs(base)));
  return isNegative(base) && Math.abs(exponent % 2) === 1 ? -size : size;
}
