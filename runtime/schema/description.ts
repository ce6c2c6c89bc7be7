// The short form in which generated code carries the model. Named types are functions, which are hoisted and so
// survive import cycles, and cost nothing until a type's defaults, key or JSON are needed.
import type {
  AliasType,
  BitmaskType,
  BitsetType,
  Enumerator,
  EnumType,
  Member,
  NamedType,
  PrimitiveKind,
  StructMember,
  StructType,
  TryConstruct,
  Type,
  UnionCase,
  UnionType,
} from "./model.js";

/** Gives the description of a named type. */
export type Describe = () => Description;

/** A type where it is used. */
export type TypeDescription =
  | PrimitiveKind
  | "string"
  | "wstring"
  | Describe
  | { readonly kind: "string" | "wstring"; readonly bound: number }
  | { readonly kind: "array"; readonly element: TypeDescription; readonly dimensions: readonly number[] }
  | {
      readonly kind: "sequence";
      readonly element: TypeDescription;
      readonly bound?: number;
      readonly elementTryConstruct?: TryConstruct;
    }
  | {
      readonly kind: "map";
      readonly key: TypeDescription;
      readonly value: TypeDescription;
      readonly bound?: number;
      readonly keyTryConstruct?: TryConstruct;
      readonly valueTryConstruct?: TryConstruct;
    };

/** `T` with the fields in `Changed` replaced, and with all others but `kind` and `name` free to be left out. */
type Short<T, Changed = unknown> = Pick<T, keyof T & ("kind" | "name")> & Partial<Omit<T, keyof Changed>> & Changed;
type MemberDescription<T extends Member> = Short<T, { readonly id: number; readonly type: TypeDescription }>;

/** A named type. A field that is left out has the value that it has in IDL without annotations. */
export type Description =
  | Short<StructType, { readonly base?: Describe; readonly members: readonly MemberDescription<StructMember>[] }>
  | Short<
      UnionType,
      { readonly discriminator: TypeDescription; readonly cases: readonly MemberDescription<UnionCase>[] }
    >
  | Short<EnumType, { readonly enumerators: readonly Short<Enumerator, { readonly value: number }>[] }>
  | Short<BitmaskType, Pick<BitmaskType, "flags">>
  | Short<BitsetType, Pick<BitsetType, "bitCount" | "fields">>
  | Short<AliasType, { readonly target: TypeDescription }>;

const aggregate = { scope: [], extensibility: "final", nested: false, autoIdHash: false } as const;
const member = { external: false, tryConstruct: "discard" } as const;
const enumerated = { scope: [], extensibility: "final", bitBound: 32 } as const;

/** What a description leaves out: by kind for named types, and by the name of the list for their parts. */
export function omittedFields(kind: string): Readonly<Record<string, unknown>> {
  switch (kind) {
    case "struct":
      return { ...aggregate, base: undefined, keyPaths: [] };
    case "union":
      return { ...aggregate, discriminatorIsKey: false };
    case "enum":
    case "bitmask":
      return enumerated;
    case "alias":
    case "bitset":
      return { scope: [] };
    case "members":
      return { ...member, key: false, optional: false, mustUnderstand: false, nonSerialized: false };
    case "cases":
      return { ...member, labels: [], isDefault: false };
    case "enumerators":
      return { isDefault: false };
    default:
      return {};
  }
}

const TYPE_FIELDS = new Set(["type", "base", "discriminator", "target", "element"]);
const LIST_FIELDS = new Set(["members", "cases", "enumerators", "flags", "fields"]);

/** What a field holds, in an object of the given kind or list. */
export function fieldRole(kind: string, field: string): "type" | "list" | "data" {
  if (TYPE_FIELDS.has(field) || (kind === "map" && (field === "key" || field === "value"))) return "type";
  return LIST_FIELDS.has(field) ? "list" : "data";
}

const resolved = new WeakMap<Describe, NamedType>();

/** The model of a described type. A named type resolves to the same object every time. */
export function resolveType(description: TypeDescription): Type {
  // Named types wait in a list, so that a long chain of them does not deepen the stack.
  const pending: Describe[] = [];
  const type = refer(description, pending);
  for (const describe of pending) {
    const short = describe();
    Object.assign(resolved.get(describe)!, expand(short.kind, short, pending));
  }
  return type;
}

function refer(description: TypeDescription, pending: Describe[]): Type {
  if (typeof description === "string") return { kind: description } as Type;
  if (typeof description === "object") return expand(description.kind, description, pending) as Type;
  if (!resolved.has(description)) {
    resolved.set(description, {} as NamedType);
    pending.push(description);
  }
  return resolved.get(description)!;
}

function expand(kind: string, short: object, pending: Describe[]): object {
  const fields = Object.entries(short).map(([field, value]: [string, unknown]): [string, unknown] => {
    const role = fieldRole(kind, field);
    if (role === "type") return [field, refer(value as TypeDescription, pending)];
    return [field, role === "list" ? (value as object[]).map((part) => expand(field, part, pending)) : value];
  });
  return { ...omittedFields(kind), ...Object.fromEntries(fields) };
}
