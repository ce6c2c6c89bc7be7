// Which discriminators select which members.
import { type Literal, type Type, unaliased, type UnionCase, type UnionType } from "./model.js";
import { scalarSize } from "./sizes.js";
import { constraintsOf, declaredFlags } from "./values.js";

/** The values of a discriminator's type, from its default on. */
function* valuesOf(declared: Type): Generator<Literal> {
  const type = unaliased(declared);
  if (type.kind === "boolean") return yield* [false, true];
  if (type.kind === "enum") {
    const marked = type.enumerators.filter((enumerator) => enumerator.isDefault);
    return yield* [...marked, ...type.enumerators].map((enumerator) => enumerator.name);
  }
  if (type.kind === "bitmask") {
    const declared = declaredFlags(type);
    let flags = 0n;
    do yield flags;
    while ((flags = (flags - declared) & declared) !== 0n);
    return;
  }
  const count = 1n << BigInt(8 * scalarSize(type)!);
  const lowest = type.kind.startsWith("int") ? -count / 2n : 0n;
  const { min = lowest, max = lowest + count - 1n } = constraintsOf(declared, {});
  const isText = type.kind === "char" || type.kind === "wchar";
  const start = min > 0 ? BigInt(min) : max < 0 ? BigInt(max) : 0n;
  for (let value = start; value <= max; value++) yield isText ? String.fromCharCode(Number(value)) : value;
  for (let value = BigInt(min); value < start; value++) yield value;
}

/** The discriminator of a union's default value. */
export function defaultLabel(type: UnionType): Literal {
  return type.discriminatorDefault ?? (valuesOf(type.discriminator).next().value as Literal);
}

/** The first discriminator that no label names, if there is one. */
export function unusedLabel(type: Pick<UnionType, "discriminator" | "cases">): Literal | undefined {
  const used = new Set(type.cases.flatMap((member) => member.labels));
  for (const value of valuesOf(type.discriminator)) if (!used.has(value)) return value;
  return undefined;
}

/** The discriminator that is written for a member, or for none, when the application gives none. */
export function usualLabel(type: UnionType, member: UnionCase | undefined): Literal {
  return member?.labels[0] ?? unusedLabel(type) ?? defaultLabel(type);
}

export function selectedCase(type: UnionType, label: Literal): UnionCase | undefined {
  return type.cases.find((member) => member.labels.includes(label)) ?? type.cases.find((member) => member.isDefault);
}

/** Whether some discriminator selects no member. */
export function canBeEmpty(type: UnionType): boolean {
  return !type.cases.some((member) => member.isDefault) && unusedLabel(type) !== undefined;
}

/** Whether samples carry the discriminator, because the member's name does not imply it. */
export function showsDiscriminator(member: UnionCase | undefined): boolean {
  return member === undefined || member.isDefault || member.labels.length !== 1;
}
