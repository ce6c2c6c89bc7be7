// Sizes and headers of serialized values (XTypes 1.3, 7.4.3).
import { serializedMembers } from "./graph.js";
import {
  type ArrayType,
  type BitmaskType,
  type BitsetType,
  type EnumType,
  type MapType,
  type PrimitiveKind,
  type PrimitiveType,
  type SequenceType,
  type StructType,
  type Type,
  unaliased,
} from "./model.js";

export const PRIMITIVE_SIZES: Readonly<Record<PrimitiveKind, number>> = {
  boolean: 1,
  char: 1,
  wchar: 2,
  octet: 1,
  int8: 1,
  uint8: 1,
  int16: 2,
  uint16: 2,
  int32: 4,
  uint32: 4,
  int64: 8,
  uint64: 8,
  float32: 4,
  float64: 8,
  float128: 16,
};

export function isPrimitive(type: Type): type is PrimitiveType {
  return Object.hasOwn(PRIMITIVE_SIZES, type.kind);
}

/** The bytes of the integer that holds an enum, bitmask or bitset. */
export function holderSize(type: EnumType | BitmaskType | BitsetType): number {
  const bits = type.kind === "bitset" ? type.bitCount : type.bitBound;
  return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
}

/** Enums are signed, but Cyclone DDS also takes values that need the sign bit of a narrow one. */
export function isUnsignedEnum(type: EnumType): boolean {
  const signBit = 2 ** (8 * holderSize(type) - 1);
  return type.enumerators.some(({ value }) => value >= signBit);
}

/** The size of a type that is one number on the wire. */
export function scalarSize(declared: Type): number | undefined {
  const type = unaliased(declared);
  if (isPrimitive(type)) return PRIMITIVE_SIZES[type.kind];
  return type.kind === "enum" || type.kind === "bitmask" || type.kind === "bitset" ? holderSize(type) : undefined;
}

/** What one step along an array's first dimension gives. */
export function rowOf({ element, dimensions }: ArrayType): Type {
  return dimensions.length > 1 ? { kind: "array", element, dimensions: dimensions.slice(1) } : element;
}

/** An array of arrays, even through a typedef, is one array on the wire. */
export function flattened(type: ArrayType): { element: Type; count: number } {
  const count = type.dimensions.reduce((product, length) => product * length, 1);
  const element = unaliased(type.element);
  if (element.kind !== "array") return { element, count };
  const inner = flattened(element);
  return { element: inner.element, count: count * inner.count };
}

/** Whether XCDR2 puts a DHEADER before the collection. As in Fast CDR 2, a map's key has no say in it. */
export function isDelimited(type: ArrayType | SequenceType | MapType): boolean {
  const element = type.kind === "map" ? type.value : type.kind === "array" ? flattened(type).element : type.element;
  return !isPrimitive(unaliased(element));
}

/** The length code in the EMHEADER of a member of this type, as Cyclone DDS chooses it. */
export function lengthCode(declared: Type): number {
  const type = unaliased(declared);
  const size = scalarSize(type);
  if (size !== undefined) return Math.log2(size);
  if (type.kind === "string" || type.kind === "wstring") return 5;
  if (type.kind !== "array" && type.kind !== "sequence" && type.kind !== "map") return 4;
  if (isDelimited(type)) return 5;
  const elementSize = type.kind === "sequence" ? scalarSize(type.element) : undefined;
  return elementSize === 1 ? 5 : elementSize === 4 ? 6 : elementSize === 8 ? 7 : 4;
}

const minSizes = new WeakMap<StructType, number>();

/** No value of the type, or of another version of it, takes fewer bytes in any representation. */
export function minSize(declared: Type): number {
  const type = unaliased(declared);
  switch (type.kind) {
    case "array": {
      const { element, count } = flattened(type);
      return Math.min(count * minSize(element), 2 ** 32);
    }
    case "union":
      return Math.min(minSize(type.discriminator), 4);
    case "struct": {
      if (!minSizes.has(type)) {
        minSizes.set(type, 0);
        const size = serializedMembers(type).reduce(
          (sum, member) => sum + (member.optional ? 1 : minSize(member.type)),
          0,
        );
        minSizes.set(type, Math.min(size, type.extensibility === "final" ? 2 ** 32 : 4));
      }
      return minSizes.get(type)!;
    }
    default:
      return scalarSize(type) ?? 4;
  }
}
