// How types refer to each other.
import { allMembers, type StructMember, type StructType, type Type } from "./model.js";

/** The members that go on the wire, inherited ones first. */
export function serializedMembers(type: StructType): readonly StructMember[] {
  return allMembers(type).filter((member) => !member.nonSerialized);
}

/** The types of the values that a value of this type directly holds on the wire. */
export function partsOf(type: Type): readonly Type[] {
  switch (type.kind) {
    case "struct":
      return serializedMembers(type).map((member) => member.type);
    case "union":
      return [type.discriminator, ...type.cases.map((member) => member.type)];
    case "alias":
      return [type.target];
    case "array":
    case "sequence":
      return [type.element];
    case "map":
      return [type.key, type.value];
    default:
      return [];
  }
}

/** The type and all that it holds, at any depth. */
export function reachable(root: Type): ReadonlySet<Type> {
  const seen = new Set([root]);
  for (const type of seen) for (const part of partsOf(type)) seen.add(part);
  return seen;
}

/** Whether the type, or any that it holds, passes the test. */
export function holds(root: Type, test: (type: Type) => boolean): boolean {
  return [...reachable(root)].some(test);
}

const recursive = new WeakMap<Type, boolean>();

/** Whether a value of the type can hold another. Each type is visited once, by Tarjan's algorithm. */
export function isRecursive(root: Type): boolean {
  const open: Type[] = [];
  const indexes = new Map<Type, number>();
  const visit = (type: Type): number => {
    if (recursive.has(type)) return Infinity;
    const known = indexes.get(type);
    if (known !== undefined) return known;
    const index = open.push(type) - 1;
    indexes.set(type, index);
    const lowest = partsOf(type).reduce((low, part) => Math.min(low, visit(part)), Infinity);
    if (lowest < index) return lowest;
    for (const member of open.splice(index)) recursive.set(member, lowest === index);
    return Infinity;
  };
  visit(root);
  return recursive.get(root)!;
}
