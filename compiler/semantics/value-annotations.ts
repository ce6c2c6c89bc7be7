import { unaliased, type AliasType, type Literal, type Type } from "../../runtime/schema/model.js";
import type { Declarator, Expression } from "../syntax/tree.js";
import type { Annotations } from "./annotations.js";
import { literalOf } from "./constants.js";
import { integerRange, isFloat, spellType } from "./primitives.js";
import { defined, type Context, type Handling } from "./unit.js";

type Limit = bigint | number | undefined;
type ValueLimits = Pick<AliasType, "defaultValue" | "min" | "max">;

function isNumeric(type: Type): boolean {
  return isFloat(type) || integerRange(type) !== undefined;
}

function readRange(annotations: Annotations, type: Type, context: Context): [Limit, Limit] {
  const name = (["range", "min", "max"] as const).find((candidate) => annotations.at(candidate));
  if (!name) return [undefined, undefined];
  const at = annotations.at(name)!;
  const core = unaliased(type);
  if (!isNumeric(core)) {
    const message = `@${name} applies to a number, not to ${spellType(type)}`;
    if (core.kind === "array" || core.kind === "sequence") {
      context.unit.reporter.warning("bad-annotation", `${message}, and is ignored`, at);
    } else {
      annotations.refuse(message, at);
    }
    return [undefined, undefined];
  }
  const interpret = (expression: Expression): Limit => {
    const limit = literalOf(expression, type, context) as Limit;
    return Number.isNaN(limit) ? annotations.refuse("a limit cannot be NaN", expression.at) : limit;
  };
  const [min, max] = (["min", "max"] as const).map((side) => {
    const [ranged, single] = [
      annotations.read("range", interpret, { parameter: side }),
      annotations.read(side, interpret),
    ];
    if (ranged === undefined || single === undefined || ranged === single) return ranged ?? single;
    return annotations.refuse(`@${side} contradicts @range`, annotations.at(side)!);
  });
  return [min, max];
}

function isOutside(value: Literal | undefined, min: Limit, max: Limit): boolean {
  const numeric = typeof value === "number" || typeof value === "bigint";
  return numeric && (value < (min ?? value) || value > (max ?? value));
}

/** The `@default` and range of a member or typedef. What it does not state, it has from its own typedef. */
export function readValueLimits(annotations: Annotations, type: Type, context: Context): ValueLimits {
  const inherited: ValueLimits = type.kind === "alias" ? type : {};
  const [min = inherited.min, max = inherited.max] = readRange(annotations, type, context);
  const defaultValue =
    annotations.read("default", (value) => literalOf(value, type, context)) ?? inherited.defaultValue;
  const at = annotations.at("range") ?? annotations.at("min") ?? annotations.at("max");
  if (at && isOutside(min, undefined, max)) {
    annotations.refuse(`the minimum, ${min}, is above the maximum, ${max}`, at);
  } else if ((at ?? annotations.at("default")) && isOutside(defaultValue, min, max)) {
    annotations.refuse(`the default, ${String(defaultValue)}, is outside the range`, annotations.at("default") ?? at!);
  }
  return defined({ defaultValue, min, max });
}

/** The `@external` and `@try_construct` of a member or typedef, likewise. */
export function readHandling(
  annotations: Annotations,
  { pointer }: Declarator,
  type: Type,
  { unit }: Context,
): Handling {
  const inherited = unit.handling.get(type);
  return {
    external: annotations.flag("external") ?? (pointer || (inherited?.external ?? false)),
    tryConstruct: annotations.tryConstruct() ?? inherited?.tryConstruct ?? "discard",
  };
}
