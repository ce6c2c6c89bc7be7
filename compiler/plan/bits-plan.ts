// Enums, bitmasks and bitsets.
import type { BitField, BitmaskType, BitsetType, EnumType } from "../../runtime/schema/model.js";
import { holderSize, isUnsignedEnum, PRIMITIVE_SIZES } from "../../runtime/schema/sizes.js";
import { oneOf } from "../../runtime/schema/one-of.js";
import { declaredFlags, scalarDefault, scalarTypeOf } from "../../runtime/schema/values.js";
import { call, docComment, literal, quote } from "./literals.js";
import { memberAccess, propertyName } from "./names.js";

interface Entry {
  readonly doc: readonly string[];
  readonly property: string;
}

export interface EnumPlan {
  readonly size: number;
  readonly unsigned: boolean;
  readonly expected: string;
  readonly fallback: string;
  readonly enumerators: readonly (Entry & { readonly name: string; readonly value: number })[];
}

export function planEnum(type: EnumType): EnumPlan {
  return {
    size: holderSize(type),
    unsigned: isUnsignedEnum(type),
    expected: quote(
      oneOf(
        type.enumerators.map(({ name }) => name),
        `the enumerators of ${type.name}`,
      ),
    ),
    fallback: literal(scalarDefault(type, {})),
    enumerators: type.enumerators.map(({ name, doc, value }) => ({
      doc: docComment(doc),
      property: propertyName(name),
      name: quote(name),
      value,
    })),
  };
}

export interface BitmaskPlan {
  readonly size: number;
  readonly holder: string;
  readonly noun: string;
  readonly declared: string;
  readonly flags: readonly (Entry & { readonly value: string })[];
}

export function planBitmask(type: BitmaskType): BitmaskPlan {
  const holder = scalarTypeOf(type)!;
  const hex = (bits: bigint): string => `0x${bits.toString(16)}${holder === "bigint" ? "n" : ""}`;
  return {
    size: holderSize(type),
    holder,
    noun: holder === "bigint" ? "WideFlags" : "Flags",
    declared: hex(declaredFlags(type)),
    flags: type.flags.map(({ name, doc, position }) => ({
      doc: docComment(doc),
      property: propertyName(name),
      value: hex(1n << BigInt(position)),
    })),
  };
}

export interface BitsetPlan {
  readonly layout: string;
  readonly size: number;
  readonly fields: readonly (Entry & {
    readonly name: string;
    readonly type: string;
    readonly pack: string;
    readonly unpack: string;
  })[];
}

export function planBitset(type: BitsetType): BitsetPlan {
  const layout = type.fields.map((field) => [BigInt(field.position), field.bitCount, PRIMITIVE_SIZES[field.holder]]);
  return { size: holderSize(type), layout: literal(layout), fields: type.fields.map(planField) };
}

function planField({ name, doc, holder, position, bitCount }: BitField): BitsetPlan["fields"][number] {
  const type = scalarTypeOf({ kind: holder })!;
  const signed = holder.startsWith("int");
  const checked = call("$.bitField", memberAccess("value", name), quote(type), bitCount, String(signed), quote(name));
  const bits = call(
    signed ? "BigInt.asIntN" : "BigInt.asUintN",
    bitCount,
    position > 0 ? `bits >> ${position}n` : "bits",
  );
  return {
    doc: docComment(doc, type === "boolean" ? undefined : `Bits: ${bitCount}, ${signed ? "signed" : "unsigned"}.`),
    property: propertyName(name),
    name,
    type,
    pack: position > 0 ? `${checked} << ${position}n` : checked,
    unpack: type === "boolean" ? `${bits} !== 0n` : type === "number" ? `Number(${bits})` : bits,
  };
}
