// How IDL values look in samples.
import { type BitmaskType, type Literal, type Type, unaliased } from "./model.js";

const TYPED_ARRAYS = {
  int8: Int8Array,
  uint8: Uint8Array,
  int16: Int16Array,
  uint16: Uint16Array,
  int32: Int32Array,
  uint32: Uint32Array,
  int64: BigInt64Array,
  uint64: BigUint64Array,
  float32: Float32Array,
  float64: Float64Array,
};

/** The numeric types that have a typed array. */
export type NumberKind = keyof typeof TYPED_ARRAYS;

/** A value that is not an object. */
export type Scalar = boolean | number | bigint | string;

/** The `@range` and `@default` that apply to a value. */
export interface Constraints {
  readonly defaultValue?: Literal | undefined;
  readonly min?: bigint | number | undefined;
  readonly max?: bigint | number | undefined;
}

export function numberKind(declared: Type): NumberKind | undefined {
  const { kind } = unaliased(declared);
  if (kind === "octet") return "uint8";
  return Object.hasOwn(TYPED_ARRAYS, kind) ? (kind as NumberKind) : undefined;
}

export function typedArrayOf(kind: NumberKind): (typeof TYPED_ARRAYS)[NumberKind] {
  return TYPED_ARRAYS[kind];
}

/** The `typeof` of the type's values, unless they are objects. */
export function scalarTypeOf(declared: Type): "boolean" | "number" | "bigint" | "string" | undefined {
  const type = unaliased(declared);
  switch (type.kind) {
    case "boolean":
      return "boolean";
    case "int64":
    case "uint64":
      return "bigint";
    case "bitmask":
      return type.bitBound > 32 ? "bigint" : "number";
    case "char":
    case "wchar":
    case "string":
    case "wstring":
    case "enum":
      return "string";
    default:
      return type.kind === "float128" || numberKind(type) ? "number" : undefined;
  }
}

/** A literal of a scalar type as a sample holds it. */
export function scalarOf(type: Type, literal: Literal): Scalar {
  if (scalarTypeOf(type) !== "number") return literal as Scalar;
  return unaliased(type).kind === "float32" ? Math.fround(Number(literal)) : Number(literal);
}

/** Adds what the typedefs along the way say to what a member says. */
export function constraintsOf(type: Type, { defaultValue, min, max }: Constraints): Constraints {
  for (; type.kind === "alias"; type = type.target) {
    defaultValue ??= type.defaultValue;
    min ??= type.min;
    max ??= type.max;
  }
  return { defaultValue, min, max };
}

/** The default of a scalar type: `@default`, else the value in range that is nearest to zero. */
export function scalarDefault(declared: Type, constraints: Constraints): Scalar {
  const { defaultValue, min = 0n, max = 0n } = constraintsOf(declared, constraints);
  const type = unaliased(declared);
  if (defaultValue !== undefined) return scalarOf(type, defaultValue);
  switch (type.kind) {
    case "boolean":
      return false;
    case "char":
    case "wchar":
      return "\0";
    case "string":
    case "wstring":
      return "";
    case "enum":
      return (type.enumerators.find((enumerator) => enumerator.isDefault) ?? type.enumerators[0]!).name;
    default:
      return scalarOf(type, min > 0 ? min : max < 0 ? max : 0n);
  }
}

/** All the flags of a bitmask together. */
export function declaredFlags({ flags }: BitmaskType): bigint {
  return flags.reduce((mask, flag) => mask | (1n << BigInt(flag.position)), 0n);
}
