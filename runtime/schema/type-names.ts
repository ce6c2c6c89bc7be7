// How types and their parts are named on the wire and in messages.
import { type Scoped, scopedName } from "./model.js";

const MAX_LISTED_NAMES = 8;

/** IDL that was written with the wire names already keeps them. */
export function ros2TypeName(type: Scoped): string {
  return type.scope.at(-1) === "dds_" ? scopedName(type) : [...type.scope, "dds_", `${type.name}_`].join("::");
}

/** What a message says that a name must be. */
export function oneOf(names: readonly string[], summary: string): string {
  return `one of ${names.length > MAX_LISTED_NAMES ? summary : names.join(", ")}`;
}
