// Where generated code meets the model.
import type { Reader } from "../cdr/reader.js";
import { defaultOf, OBJECT_BYTES } from "../schema/defaults.js";
import { type Describe, resolveType, type TypeDescription } from "../schema/description.js";
import type { StructType, UnionType } from "../schema/model.js";
import type { Constraints } from "../schema/values.js";
import { createDataType } from "./create-data-type.js";
import type { DataType } from "./data-type.js";
import type { Definition } from "./definition.js";

/** The public value of a generated struct or union. */
export function dataType<Value, Input, Key>(
  definition: Omit<Definition<Value, Key>, "model"> & { readonly describe: Describe },
): DataType<Value, Input, Key> {
  return createDataType({ ...definition, model: () => resolveType(definition.describe) as StructType | UnionType });
}

/** The default that stands in for a value that a payload lacks. */
export function fallback<Value>(input: Reader, type: TypeDescription, constraints?: Constraints): Value {
  input.checkAllowance();
  return defaultOf(resolveType(type), constraints, input) as Value;
}

/** Counts a struct that takes no bytes, of which a short payload could otherwise ask for billions. */
export function countEmpty(input: Reader): void {
  input.checkAllowance();
  input.spend(OBJECT_BYTES);
}
