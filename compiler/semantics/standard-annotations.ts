/** What an annotation can be applied to, as messages name it. */
export type Target =
  | "module"
  | "struct"
  | "union"
  | "enum"
  | "bitmask"
  | "bitset"
  | "typedef"
  | "constant"
  | "struct member"
  | "union member"
  | "discriminator"
  | "enumerator"
  | "flag"
  | "bitfield"
  | "collection element";

/** An annotation of IDL 4.2 or XTypes 1.3. */
export interface StandardAnnotation {
  /** The last is the one that a lone unnamed argument sets. */
  readonly parameters: readonly string[];
  readonly required?: readonly string[];
  /** Anywhere, if not stated. */
  readonly targets?: readonly Target[];
  /** Whether it is only a warning to put it elsewhere, because it could change nothing on the wire. */
  readonly harmless?: boolean;
}

const MEMBERS: Target[] = ["struct member", "union member"];
const AGGREGATES: Target[] = ["struct", "union"];
const TYPES: Target[] = [...AGGREGATES, "enum", "bitmask", "bitset", "typedef"];
const VALUED: Target[] = [...MEMBERS, "typedef"];

const optional = (...targets: Target[]): StandardAnnotation => ({ parameters: ["value"], targets });
const required = (...targets: Target[]): StandardAnnotation => ({ ...optional(...targets), required: ["value"] });
const bare = (...targets: Target[]): StandardAnnotation => ({ parameters: [], targets });

const DEFINITIONS = {
  key: optional("struct member", "discriminator"),
  optional: optional("struct member"),
  must_understand: optional(...MEMBERS, "discriminator"),
  non_serialized: optional("struct member"),
  external: optional(...VALUED, "collection element"),
  id: required(...MEMBERS),
  hashid: optional(...MEMBERS),
  autoid: optional(...AGGREGATES, "module"),
  try_construct: optional(...VALUED, "discriminator", "collection element"),
  default: required(...VALUED, "discriminator"),
  range: { parameters: ["min", "max"], required: ["min", "max"], targets: VALUED },
  min: required(...VALUED),
  max: required(...VALUED),
  unit: { parameters: ["value"], required: ["value"] },
  extensibility: required(...TYPES),
  final: bare(...TYPES),
  appendable: bare(...TYPES),
  mutable: bare(...TYPES),
  nested: { ...optional(...TYPES), harmless: true },
  top_level: { ...optional(...TYPES, "module", "constant"), harmless: true },
  default_nested: { ...optional("module"), harmless: true },
  topic: { parameters: ["platform", "name"], targets: AGGREGATES, harmless: true },
  data_representation: { parameters: ["allowed_kinds"], required: ["allowed_kinds"], targets: [...TYPES, "module"] },
  value: required("enumerator"),
  default_literal: bare("enumerator"),
  position: required("flag"),
  bit_bound: required("enum", "bitmask"),
  bitset: optional("enum"),
  ignore_literal_names: optional("enum"),
  verbatim: { parameters: ["language", "placement", "text"], required: ["text"] },
  service: { parameters: ["platform"] },
  oneway: { parameters: ["value"] },
  ami: { parameters: ["value"] },
} satisfies Record<string, StandardAnnotation>;

/** The name of a standard annotation. */
export type StandardName = keyof typeof DEFINITIONS;

/** The standard annotations by name. */
export const STANDARD_ANNOTATIONS = new Map(Object.entries(DEFINITIONS) as [StandardName, StandardAnnotation][]);

/** Older and vendors' names. */
const SYNONYMS = new Map<string, StandardName>([
  ["shared", "external"],
  ["bitbound", "bit_bound"],
  ["mustunderstand", "must_understand"],
  ["allowed_data_representation", "data_representation"],
  ["opendds::data_representation", "data_representation"],
]);

/** The standard annotation that a name means. XTypes 1.1 spelt them with capitals, so case does not count. */
export function standardName(written: string): StandardName | undefined {
  const name = written.toLowerCase();
  return STANDARD_ANNOTATIONS.has(name as StandardName) ? (name as StandardName) : SYNONYMS.get(name);
}
