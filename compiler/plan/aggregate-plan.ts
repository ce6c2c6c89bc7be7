// What structs and unions have in common: the frame of their functions, their key, and their public value.
import { isRecursive } from "../../runtime/schema/graph.js";
import { type KeyField, type KeyHolder, keyLayout, keyLeaves } from "../../runtime/schema/key-layout.js";
import { type StructType, unaliased, type UnionType, wireName } from "../../runtime/schema/model.js";
import { lengthCode, scalarSize } from "../../runtime/schema/sizes.js";
import { numberKind, scalarTypeOf } from "../../runtime/schema/values.js";
import type { FileScope } from "./file-scope.js";
import { call, literal, quote } from "./literals.js";
import { typeText } from "./type-text.js";
import type { ValueCode } from "./value-code.js";

export interface AggregatePlan {
  readonly typeName: string;
  readonly extensibility: string;
  readonly final: boolean;
  readonly appendable: boolean;
  readonly mutable: boolean;
  readonly recursive: boolean;
  readonly ros2: boolean;
  readonly inputType: string;
  readonly keyType: string;
  readonly keys: string;
  readonly keyFields: readonly string[];
  readonly keyMembers: readonly { readonly path: string; readonly write: readonly string[]; readonly read: string }[];
  readonly instanceId: string | undefined;
}

export function planAggregate(
  type: StructType | UnionType,
  scope: FileScope,
  code: ValueCode,
  ros2: boolean,
): AggregatePlan {
  const layout = keyLayout(type);
  const leaves = keyLeaves(layout);
  const wholeStructs = layout.fields.filter((field) => field.holder);
  return {
    typeName: quote(wireName(type, ros2)),
    extensibility: quote(type.extensibility),
    final: type.extensibility === "final",
    appendable: type.extensibility === "appendable",
    mutable: type.extensibility === "mutable",
    recursive: isRecursive(type),
    ros2,
    inputType: typeText(scope, type, "input"),
    keyType: leaves.length > 0 ? scope.name(type, "Key") : "object",
    keys: literal(leaves.map((leaf) => leaf.path)),
    keyFields: keyFields(scope, layout),
    keyMembers: [...leaves, ...wholeStructs].map(({ path, member }) => ({
      path: quote(path),
      write: code.write(member, "value", quote(member.name)),
      read: code.read(member, quote(member.name)),
    })),
    instanceId: leaves.length > 0 && isPlain(layout) ? instanceId(leaves) : undefined,
  };
}

/** Puts the header of a mutable type's member around the statements that write it. */
export function withMemberHeader(
  member: Pick<KeyField["member"], "id" | "type">,
  mustUnderstand: boolean,
  lines: readonly string[],
): string[] {
  const open = call("out.openMember", member.id, lengthCode(member.type), mustUnderstand ? "true" : undefined);
  return [`${open};`, ...lines, "out.closeMember();"];
}

function keyFields(scope: FileScope, { fields }: KeyHolder): string[] {
  return fields.map(({ member, holder }) => {
    const type = holder ? `{ ${keyFields(scope, holder).join("; ")} }` : typeText(scope, member.type);
    return `${member.name}: ${type}`;
  });
}

/** Whether every leaf is a struct's member whose value is equal exactly when its bytes are. */
function isPlain({ type, fields }: KeyHolder): boolean {
  const isPlainLeaf = ({ member }: KeyField): boolean =>
    scalarTypeOf(member.type) !== undefined && !unaliased(member.type).kind.startsWith("float");
  const isPlainField = (field: KeyField): boolean => (field.holder ? isPlain(field.holder) : isPlainLeaf(field));
  return type.kind === "struct" && fields.every(isPlainField);
}

function instanceId(leaves: readonly KeyField[]): string {
  if (leaves.length === 1) return `key.${leaves[0]!.path}`;
  const bitsOf = ({ member }: KeyField): number => (numberKind(member.type) ? 8 * scalarSize(member.type)! : Infinity);
  let bits = leaves.reduce((sum, leaf) => sum + bitsOf(leaf), 0);
  // Strings hold no NUL, so it keeps the parts apart.
  if (bits > 53) return `\`${leaves.map((leaf) => `\${key.${leaf.path}}`).join("\\0")}\``;
  return leaves.map((leaf) => `key.${leaf.path}${(bits -= bitsOf(leaf)) > 0 ? ` * 2 ** ${bits}` : ""}`).join(" + ");
}
