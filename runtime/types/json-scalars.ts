// The numbers that JSON lacks are spelt as strings.
import type { Type } from "../schema/model.js";
import { scalarTypeOf } from "../schema/values.js";
import type { Json } from "./data-type.js";

const SPECIAL_NUMBERS = ["NaN", "Infinity", "-Infinity", "-0"];

export function scalarToJson(type: Type, value: unknown): Json {
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "number") return value as Json;
  if (!type.kind.startsWith("float")) return value + 0;
  if (Object.is(value, -0)) return "-0";
  return Number.isFinite(value) ? value : String(value);
}

/** What is not a value of the type comes back unchanged, for the encoder's checks to refuse. */
export function scalarFromJson(type: Type, json: unknown): unknown {
  if (type.kind.startsWith("float")) {
    if (typeof json === "string" && SPECIAL_NUMBERS.includes(json)) return Number(json);
    const rounded = type.kind === "float32" && typeof json === "number" ? Math.fround(json) : NaN;
    return Number.isFinite(rounded) ? rounded : json;
  }
  if (scalarTypeOf(type) !== "bigint") return json;
  const isExact = typeof json === "string" ? /^-?\d{1,20}$/.test(json) : Number.isSafeInteger(json);
  return isExact ? BigInt(json as string | number) : json;
}
