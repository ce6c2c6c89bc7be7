import { define } from "../cdr/checks.js";
import { type Type, unaliased } from "../schema/model.js";
import { rowOf } from "../schema/sizes.js";
import { caseOf, fieldsOf, memberOf } from "./complete.js";
import type { Json } from "./data-type.js";
import { scalarToJson } from "./json-scalars.js";

/** The JSON form of a complete sample. */
export function toJson(declared: Type, value: unknown): Json {
  const type = unaliased(declared);
  switch (type.kind) {
    case "struct":
    case "bitset": {
      const json = {};
      for (const field of fieldsOf(type)) {
        const part = memberOf(value as object, field.name);
        if (part !== undefined) define(json, field.name, toJson(field.type, part));
      }
      return json;
    }
    case "union": {
      const union = value as { case: string | null; value?: unknown; discriminator?: unknown };
      const member = caseOf(type, union.case);
      return {
        case: union.case,
        ...(member && { value: toJson(member.type, union.value) }),
        ...("discriminator" in union && { discriminator: toJson(type.discriminator, union.discriminator) }),
      };
    }
    case "array":
    case "sequence": {
      const element = type.kind === "array" ? rowOf(type) : type.element;
      return Array.from(value as ArrayLike<unknown>, (part) => toJson(element, part));
    }
    case "map":
      return Array.from(value as Map<unknown, unknown>, ([key, part]) => [
        toJson(type.key, key),
        toJson(type.value, part),
      ]);
    default:
      return scalarToJson(type, value);
  }
}
