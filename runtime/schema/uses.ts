// What a member's annotations come to for its value and its elements, for generated and run-time codecs alike.
import { type ArrayType, type SequenceType, type TryConstruct, type Type, unaliased } from "./model.js";
import { rowOf } from "./sizes.js";
import { type Constraints, constraintsOf, numberKind, scalarTypeOf } from "./values.js";

/** A type where it is used: as a member, or as a part of one. */
export interface TypeUse extends Constraints {
  readonly type: Type;
  readonly tryConstruct?: TryConstruct | undefined;
  /** An array inside an array, which has no DHEADER of its own. */
  readonly isRow?: boolean;
}

export function listElement(type: Type): Type | undefined {
  return type.kind === "array" ? rowOf(type) : type.kind === "sequence" ? type.element : undefined;
}

/** The elements of a list that is not a typed array. */
export function elementUse(use: TypeUse, type: ArrayType | SequenceType): TypeUse {
  const { min, max } = constraintsOf(use.type, use);
  if (type.kind === "sequence") return { type: type.element, tryConstruct: type.elementTryConstruct, min, max };
  const row = rowOf(type);
  return { type: row, tryConstruct: use.tryConstruct, isRow: unaliased(row).kind === "array", min, max };
}

function boundOf({ type }: TypeUse): number | undefined {
  const target = unaliased(type);
  return "bound" in target ? target.bound : undefined;
}

/** The length to which a decoded value is cut. */
export function trimmedLength(use: TypeUse): number | undefined {
  return use.tryConstruct === "trim" ? boundOf(use) : undefined;
}

/** The length past which a decoded value is rejected. */
export function readBound(use: TypeUse): number | undefined {
  return use.tryConstruct === "trim" ? undefined : boundOf(use);
}

/** The limits of a number or of a typed array's elements. Other collections pass theirs on to their elements. */
export function limitsOf(use: TypeUse): readonly [min: number | bigint, max: number | bigint] | undefined {
  const element = listElement(unaliased(use.type));
  if (element && !numberKind(element)) return undefined;
  const type = element ?? use.type;
  const scalar = scalarTypeOf(type);
  const { min = -Infinity, max = Infinity } = constraintsOf(type, constraintsOf(use.type, use));
  if ((scalar !== "number" && scalar !== "bigint") || (min === -Infinity && max === Infinity)) return undefined;
  if (scalar === "bigint") return [min, max];
  const [low, high] = [Number(min), Number(max)];
  // A float at the limit must still be in range once it is rounded.
  if (unaliased(type).kind !== "float32") return [low, high];
  return [Math.min(low, Math.fround(low)), Math.max(high, Math.fround(high))];
}
