// `long double` is IEEE 754 binary128 on the wire and a number in samples.
import { float64 } from "./checks.js";
import type { Step } from "./fault.js";
import type { Reader } from "./reader.js";
import type { Writer } from "./writer.js";

const FRACTION_BITS = 112n;
const HIDDEN_BIT = 0x1_0000_0000_0000_0000_0000_0000_0000n;
const BIAS = 16383;
const MAX_EXPONENT = 0x7fff;
const DOUBLE_BIAS = 1023;
const DOUBLE_MIN_EXPONENT = -1022;
/** How many more fraction bits binary128 has than a double. */
const EXTRA_BITS = 60;

/** Writes a `long double`, exactly. */
export function writeLongDouble(out: Writer, value: unknown, at: Step): void {
  const number = float64(value, at);
  const offset = out.reserve(8, 16);
  const { view, littleEndian } = out;
  view.setFloat64(offset, number);
  const bits = widen(view.getBigUint64(offset));
  view.setBigUint64(offset + (littleEndian ? 8 : 0), bits >> 64n, littleEndian);
  view.setBigUint64(offset + (littleEndian ? 0 : 8), bits, littleEndian);
}

/** Reads a `long double`, rounded to the nearest number. */
export function readLongDouble(input: Reader): number {
  const offset = input.take(8, 16);
  const { view, littleEndian } = input;
  const high = view.getBigUint64(offset + (littleEndian ? 8 : 0), littleEndian);
  const low = view.getBigUint64(offset + (littleEndian ? 0 : 8), littleEndian);
  const magnitude = narrow(Number(high >> 48n) & MAX_EXPONENT, ((high << 64n) | low) % HIDDEN_BIT);
  return high >> 63n ? -magnitude : magnitude;
}

function widen(double: bigint): bigint {
  let exponent = Number(double >> 52n) & 0x7ff;
  let fraction = BigInt.asUintN(52, double) << BigInt(EXTRA_BITS);
  if (exponent === 0x7ff) exponent = MAX_EXPONENT;
  else if (exponent !== 0) exponent += BIAS - DOUBLE_BIAS;
  else if (fraction !== 0n) {
    for (exponent = BIAS + DOUBLE_MIN_EXPONENT; fraction < HIDDEN_BIT; exponent--) fraction <<= 1n;
    fraction -= HIDDEN_BIT;
  }
  return ((double >> 63n) << 127n) | (BigInt(exponent) << FRACTION_BITS) | fraction;
}

function narrow(biasedExponent: number, fraction: bigint): number {
  if (biasedExponent === MAX_EXPONENT) return fraction === 0n ? Infinity : NaN;
  const exponent = biasedExponent - BIAS;
  const dropped = EXTRA_BITS + Math.max(0, DOUBLE_MIN_EXPONENT - exponent);
  if (dropped > FRACTION_BITS + 1n) return 0;
  const significand = HIDDEN_BIT | fraction;
  const shift = BigInt(dropped);
  // Round half to even.
  const kept = (significand + (1n << (shift - 1n)) - 1n + ((significand >> shift) & 1n)) >> shift;
  return (Number(kept) / 2 ** 52) * 2 ** Math.max(exponent, DOUBLE_MIN_EXPONENT);
}
