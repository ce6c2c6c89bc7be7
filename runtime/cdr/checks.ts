// Each check returns what goes on the wire, or throws. They are small so that the engine inlines them.
import { Fault, mismatch, show, type Step } from "./fault.js";

/** An object whose members are yet to be checked. */
export type Unchecked<T> = { readonly [Name in keyof T]?: unknown };

/** The fields of any union. */
export type Union = Record<"case" | "value" | "discriminator", unknown>;

/** Checks a struct, union or bitset. A generated struct spells this test out, since nested calls outgrow inlining. */
export function object<T>(value: unknown): Unchecked<T> {
  if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  throw notAnObject(value);
}

/** The fault of a value that fails `object`. */
export function notAnObject(value: unknown): Fault {
  return mismatch("an object", value, "");
}

/** A member whose name every object inherits, such as `toString`. */
export function own(value: object, name: string): unknown {
  return Object.hasOwn(value, name) ? (value as Record<string, unknown>)[name] : undefined;
}

/** Sets a member by any name. Assigning to `__proto__` would set the prototype. */
export function define(target: object, name: string, value: unknown): void {
  if (name !== "__proto__") (target as Record<string, unknown>)[name] = value;
  else Object.defineProperty(target, name, { value, writable: true, enumerable: true, configurable: true });
}

/** Checks a `boolean`. */
export function boolean(value: unknown, at: Step): number {
  if (typeof value === "boolean") return value ? 1 : 0;
  throw mismatch("true or false", value, at);
}

/** Checks a `char`. */
export function char(value: unknown, at: Step): number {
  if (typeof value === "string" && value.length === 1 && value <= "\xff") return value.charCodeAt(0);
  throw mismatch("one character up to U+00FF", value, at);
}

/** Checks an `int8`. */
export function int8(value: unknown, at: Step): number {
  if (typeof value === "number" && (value << 24) >> 24 === value) return value;
  throw mismatch("an integer from -128 to 127", value, at);
}

/** Checks a `uint8` or `octet`. */
export function uint8(value: unknown, at: Step): number {
  if (typeof value === "number" && (value & 0xff) === value) return value;
  throw mismatch("an integer from 0 to 255", value, at);
}

/** Checks a `short`. */
export function int16(value: unknown, at: Step): number {
  if (typeof value === "number" && (value << 16) >> 16 === value) return value;
  throw mismatch("an integer from -32768 to 32767", value, at);
}

/** Checks an `unsigned short`. */
export function uint16(value: unknown, at: Step): number {
  if (typeof value === "number" && (value & 0xffff) === value) return value;
  throw mismatch("an integer from 0 to 65535", value, at);
}

/** Checks a `long`. */
export function int32(value: unknown, at: Step): number {
  if (typeof value === "number" && (value | 0) === value) return value;
  throw mismatch("an integer from -2147483648 to 2147483647", value, at);
}

/** Checks an `unsigned long`. */
export function uint32(value: unknown, at: Step): number {
  if (typeof value === "number" && value >>> 0 === value) return value;
  throw mismatch("an integer from 0 to 4294967295", value, at);
}

/** Checks a `long long`. */
export function int64(value: unknown, at: Step): bigint {
  if (typeof value === "bigint" && BigInt.asIntN(64, value) === value) return value;
  throw mismatch("a bigint from -(2n ** 63n) to 2n ** 63n - 1n", value, at);
}

/** Checks an `unsigned long long`. */
export function uint64(value: unknown, at: Step): bigint {
  if (typeof value === "bigint" && BigInt.asUintN(64, value) === value) return value;
  throw mismatch("a bigint from 0n to 2n ** 64n - 1n", value, at);
}

/** Checks a `float`. A number may round, but not to infinity. */
export function float32(value: unknown, at: Step): number {
  if (typeof value === "number" && (Number.isFinite(Math.fround(value)) || !Number.isFinite(value))) return value;
  throw mismatch("a number within the range of a float", value, at);
}

/** Checks a `double` or `long double`. */
export function float64(value: unknown, at: Step): number {
  return typeof value === "number" ? value : refuseNumber(value, at);
}

function refuseNumber(value: unknown, at: Step): never {
  throw mismatch("a number", value, at);
}

/** The fault of a union whose discriminator selects another member than its `case`. */
export function wrongDiscriminator(discriminator: unknown, name: unknown): Fault {
  return new Fault(`is ${show(discriminator)}, which does not select the case ${show(name)}`, "discriminator");
}
