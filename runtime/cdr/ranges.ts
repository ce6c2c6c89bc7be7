// @range, @min and @max.
import { Fault, show, type Step, within } from "./fault.js";
import type { Reader } from "./reader.js";

type Numeric = number | bigint;

function violation(value: Numeric, min: Numeric, max: Numeric): string | undefined {
  if (value >= min && value <= max) return undefined;
  const range = min === -Infinity ? `at most ${max}` : max === Infinity ? `at least ${min}` : `from ${min} to ${max}`;
  return `must be ${range}, not ${show(value)}`;
}

/** Checks a number, or a list of numbers, that has already passed the check of its type. */
export function checkRange(value: unknown, min: Numeric, max: Numeric, at: Step): void {
  if (typeof value !== "object") {
    const reason = violation(value as Numeric, min, max);
    if (reason !== undefined) throw new Fault(reason, at);
    return;
  }
  try {
    (value as readonly Numeric[]).forEach((element, index) => checkRange(element, min, max, index));
  } catch (error) {
    throw within(error, at);
  }
}

/** Rejects a decoded number, or list of numbers, that is out of range. */
export function inRange<T extends Numeric | Iterable<Numeric>>(
  input: Reader,
  value: T,
  min: Numeric,
  max: Numeric,
  at: Step,
): T {
  const numbers: Iterable<Numeric> = typeof value === "object" ? value : [value];
  for (const number of numbers) {
    const reason = violation(number, min, max);
    if (reason !== undefined) input.reject(reason, at);
  }
  return value;
}
