// The IDL of one named type.
import { isDeepStrictEqual } from "node:util";
import { hashedId } from "../cdr/hashed-id.js";
import {
  type Aggregate,
  type AliasType,
  allMembers,
  type BitmaskType,
  type BitsetType,
  type EnumType,
  type Member,
  type NamedType,
  type StructMember,
  type StructType,
  type Type,
  unaliased,
  type UnionType,
} from "../schema/model.js";
import { declarator, identifier, literal, reference, textLiteral, tryConstruct, typeSpec } from "./idl-spelling.js";

/** The declarations, without their semicolons, of the types that belong inside this one and that a use needs. */
export type InnerTypes = (used: Type) => string[][];

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

export function terminated(lines: readonly string[], ending = ";"): string[] {
  return lines.with(-1, lines.at(-1) + ending);
}

function when(condition: unknown, text: string): string[] {
  return condition ? [text] : [];
}

/** Without the final semicolon. */
export function declaration(type: NamedType, inner: InnerTypes): string[] {
  switch (type.kind) {
    case "struct":
      return struct(type, inner);
    case "union":
      return union(type, inner);
    case "enum":
    case "bitmask":
      return enumerated(type);
    case "bitset":
      return block(type, [], "", bitFields(type));
    case "alias": {
      const annotations = valueLimits(type, type.target);
      return [[...annotations, "typedef", typeSpec(type.target), declarator(type.name, type.target)].join(" ")];
    }
  }
}

function block(type: NamedType, annotations: readonly string[], suffix: string, body: readonly string[]): string[] {
  const head = `${type.kind} ${identifier(type.name)}${suffix} {`;
  return [...when(annotations.length > 0, annotations.join(" ")), head, ...indented(body), "}"];
}

/** Those that the type's own typedef does not already give. */
function valueLimits(own: Member | AliasType, type: Type): string[] {
  const names = { defaultValue: "default", min: "min", max: "max" } as const;
  return (["defaultValue", "min", "max"] as const).flatMap((field) => {
    const value = own[field];
    if (value === undefined || (type.kind === "alias" && isDeepStrictEqual(value, type[field]))) return [];
    return [`@${names[field]}(${literal(type, value)})`];
  });
}

/** The extensibility is always stated, since compilers differ in their default. */
function aggregateAnnotations(type: Aggregate): string[] {
  const representations = type.representations?.map((name) => name.toUpperCase()).join(" | ");
  return [
    `@${type.extensibility}`,
    ...when(type.topicName, `@topic(name=${textLiteral(type.topicName ?? "")})`),
    ...when(type.nested, "@nested"),
    ...when(type.autoIdHash, "@autoid(HASH)"),
    ...when(representations, `@data_representation(${representations})`),
  ];
}

function memberAnnotations(member: Member & Partial<StructMember>, owner: Aggregate, lastId: number): string[] {
  const { id, name, hashId, unit } = member;
  const isHashed = hashId !== undefined && hashedId(hashId || name) === id;
  return [
    ...when(member.key, "@key"),
    ...when(isHashed, hashId ? `@hashid(${textLiteral(hashId)})` : "@hashid"),
    ...when(!isHashed && id !== (owner.autoIdHash ? hashedId(name) : lastId + 1), `@id(${id})`),
    ...when(member.optional, "@optional"),
    ...when(member.mustUnderstand, "@must_understand"),
    ...when(member.nonSerialized, "@non_serialized"),
    ...when(member.external, "@external"),
    ...tryConstruct(member.tryConstruct),
    ...valueLimits(member, member.type),
    ...when(unit !== undefined, `@unit(${textLiteral(unit ?? "")})`),
  ];
}

function struct(type: StructType, inner: InnerTypes): string[] {
  const inheritedId = (type.base && allMembers(type.base).at(-1)?.id) ?? -1;
  // `@key` would take all of a member of which the keylist takes a part.
  const isListed = keylist(type).length > 0;
  const body = type.members.flatMap((member, index) => {
    const shown = { ...member, key: member.key && !isListed };
    const annotations = memberAnnotations(shown, type, type.members[index - 1]?.id ?? inheritedId);
    const line = [...annotations, typeSpec(member.type), declarator(member.name, member.type)].join(" ");
    return [...inner(member.type).flatMap((lines) => terminated(lines)), `${line};`];
  });
  return block(type, aggregateAnnotations(type), type.base ? ` : ${reference(type.base)}` : "", body);
}

function union(type: UnionType, inner: InnerTypes): string[] {
  // A union has no place for a declaration alone, so its own types are declared where they are first used.
  const spec = (used: Type): string =>
    inner(used)
      .at(-1)
      ?.map((line) => line.trim())
      .join(" ") ?? typeSpec(used);
  const { discriminator, discriminatorDefault } = type;
  const selector = [
    ...when(type.discriminatorIsKey, "@key"),
    ...tryConstruct(type.discriminatorTryConstruct),
    ...(discriminatorDefault === undefined ? [] : [`@default(${literal(discriminator, discriminatorDefault)})`]),
    spec(discriminator),
  ];
  const body = type.cases.flatMap((member, index) => {
    const annotations = memberAnnotations(member, type, type.cases[index - 1]?.id ?? 0);
    return [
      ...member.labels.map((label) => `case ${literal(discriminator, label)}:`),
      ...when(member.isDefault, "default:"),
      `  ${[...annotations, spec(member.type), declarator(member.name, member.type)].join(" ")};`,
    ];
  });
  return block(type, aggregateAnnotations(type), ` switch (${selector.join(" ")})`, body);
}

function enumerated(type: EnumType | BitmaskType): string[] {
  const [annotation, entries] =
    type.kind === "enum"
      ? ["value", type.enumerators]
      : ["position", type.flags.map((flag) => ({ ...flag, value: flag.position, isDefault: false }))];
  const body = entries.map((entry, index) => {
    const words = [
      ...when(entry.value !== (entries[index - 1]?.value ?? -1) + 1, `@${annotation}(${entry.value})`),
      ...when(entry.isDefault, "@default_literal"),
      identifier(entry.name),
    ];
    return words.join(" ") + (index < entries.length - 1 ? "," : "");
  });
  const bitBound = when(type.bitBound !== 32, `@bit_bound(${type.bitBound})`);
  return block(type, [`@${type.extensibility}`, ...bitBound], "", body);
}

function bitFields(type: BitsetType): string[] {
  let next = 0;
  const gapTo = (position: number): string[] => when(position > next, `bitfield<${position - next}>;`);
  const lines = type.fields.flatMap((field) => {
    const gap = gapTo(field.position);
    next = field.position + field.bitCount;
    return [...gap, `bitfield<${field.bitCount}, ${typeSpec({ kind: field.holder })}> ${identifier(field.name)};`];
  });
  return [...lines, ...gapTo(type.bitCount)];
}

/** The key's leaves that `members` stand for: a struct's own key, or else all of it. */
function leavesOf(members: readonly StructMember[]): (readonly string[])[] {
  return members.flatMap(({ name, type }) => {
    const held = unaliased(type);
    if (held.kind !== "struct") return [[name]];
    const whole = (): StructMember[] => allMembers(held).filter((member) => !member.nonSerialized);
    return (held.keyPaths.length > 0 ? held.keyPaths : leavesOf(whole())).map((path) => [name, ...path]);
  });
}

/** For a key that `@key` cannot say, such as part of a nested struct. */
export function keylist(type: StructType): string[] {
  const implied = [...(type.base?.keyPaths ?? []), ...leavesOf(type.members.filter(({ key }) => key))];
  const paths = type.keyPaths.map((path) => path.map(identifier).join("."));
  return when(!isDeepStrictEqual(implied, type.keyPaths), `#pragma keylist ${reference(type)} ${paths.join(" ")}`);
}
