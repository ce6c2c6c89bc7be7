// A peer's description of a type is small, but its arrays may ask for any amount of memory.
import { DdsError } from "../core/errors.js";
import { quoted } from "../core/printable.js";
import { endingLabel, isFilled, OBJECT_BYTES } from "../schema/defaults.js";
import { reachable } from "../schema/graph.js";
import { allMembers, type Type, unaliased } from "../schema/model.js";
import { rowOf, scalarSize } from "../schema/sizes.js";
import { selectedCase } from "../schema/unions.js";
import { numberKind, scalarTypeOf } from "../schema/values.js";

/** The memory of one default value, which a payload of a few bytes can call for. */
const MAX_DEFAULT_BYTES = 128 << 20;

/** Throws `OUT_OF_RESOURCES`. */
export function checkDefaultSizes(root: Type, typeName: string): void {
  const sizes = new Map<Type, number>();
  if ([...reachable(root)].every((type) => defaultBytes(type, sizes) <= MAX_DEFAULT_BYTES)) return;
  const fault = `holds a value that takes over ${MAX_DEFAULT_BYTES >> 20} MiB with nothing set`;
  throw new DdsError("OUT_OF_RESOURCES", `The peer's type ${quoted(typeName)} ${fault}.`);
}

/** As `defaultOf` counts them. Infinite for a type that always holds itself. */
function defaultBytes(declared: Type, sizes: Map<Type, number>): number {
  const type = unaliased(declared);
  if (scalarTypeOf(type)) return 8;
  if (sizes.has(type)) return sizes.get(type)!;
  sizes.set(type, Infinity);
  let size = OBJECT_BYTES;
  if (type.kind === "struct") {
    for (const member of allMembers(type).filter(isFilled)) size += defaultBytes(member.type, sizes);
  } else if (type.kind === "union") {
    const member = selectedCase(type, endingLabel(type));
    if (member) size += defaultBytes(member.type, sizes);
  } else if (type.kind === "array") {
    const [length, ...inner] = type.dimensions;
    const isNumbers = inner.length === 0 && numberKind(type.element) !== undefined;
    size += length! * (isNumbers ? scalarSize(type.element)! : defaultBytes(rowOf(type), sizes));
  }
  sizes.set(type, size);
  return size;
}
