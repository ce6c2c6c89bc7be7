// The syntax tree. Names in it are not yet resolved, nor expressions evaluated.
import type { PrimitiveKind } from "../../runtime/schema/model.js";
import type { Site } from "../diagnostics/source-file.js";

/** An identifier without its escaping underscore, or an operator. */
export interface Name {
  readonly text: string;
  readonly isEscaped?: boolean;
  readonly at: Site;
}

export interface ScopedName {
  readonly kind: "name";
  readonly absolute: boolean;
  readonly parts: readonly string[];
  /** It is written as one word with no escaping underscore, as a keyword would be. */
  readonly isBare?: boolean;
  readonly at: Site;
}

export type LiteralValue =
  | { readonly kind: "integer"; readonly value: bigint }
  | { readonly kind: "float"; readonly value: number }
  | { readonly kind: "boolean"; readonly value: boolean }
  | { readonly kind: "char" | "string"; readonly value: string }
  | { readonly kind: "list"; readonly value: readonly LiteralValue[] };

export type Expression = { readonly at: Site } & (
  | ScopedName
  /** Without a value if it is malformed. */
  | { readonly kind: "literal"; readonly literal: LiteralValue | undefined }
  | { readonly kind: "unary"; readonly operator: string; readonly operand: Expression }
  /** Operands with a binary operator between each two, as written. */
  | { readonly kind: "chain"; readonly operands: readonly Expression[]; readonly operators: readonly Name[] }
);

export interface Argument {
  readonly name: Name | undefined;
  readonly value: Expression;
}

export interface Annotation {
  readonly name: ScopedName;
  readonly arguments: readonly Argument[];
  readonly at: Site;
}

/** The element, key or value type of a collection. */
export interface Element {
  readonly type: TypeSpec;
  readonly annotations: readonly Annotation[];
}

export type TypeSpec = { readonly at: Site } & (
  | ScopedName
  | { readonly kind: "primitive"; readonly primitive: PrimitiveKind }
  | { readonly kind: "fixed" }
  | { readonly kind: "string" | "wstring"; readonly bound: Expression | undefined }
  | { readonly kind: "sequence"; readonly element: Element; readonly bound: Expression | undefined }
  | { readonly kind: "map"; readonly key: Element; readonly value: Element; readonly bound: Expression | undefined }
);

/** What comments and annotations say about a declaration. */
export interface Annotated {
  annotations: Annotation[];
  doc?: string | undefined;
}

export interface Declarator extends Annotated {
  readonly name: Name;
  readonly dimensions: readonly Expression[];
  /** Written `T* name`, which is how RTI Connext spelt `@external`. */
  readonly pointer: boolean;
}

/** A type and the names that are declared to have it. */
export interface Members extends Annotated {
  readonly type: TypeSpec;
  readonly declarators: readonly Declarator[];
}

export interface Case extends Members {
  readonly labels: readonly Expression[];
  /** Where it says `default`. */
  readonly defaults: readonly Site[];
}

/** An enumerator or a flag. */
export interface Enumerator extends Annotated {
  readonly name: Name;
  /** From `NAME = 1`. */
  readonly value: Expression | undefined;
}

export interface Bitfield extends Annotated {
  readonly width: Expression;
  readonly holder: TypeSpec | undefined;
  /** None for padding. */
  readonly names: readonly Name[];
}

export interface AnnotationParameter {
  readonly name: Name;
  readonly type: TypeSpec;
  readonly defaultValue: Expression | undefined;
}

interface NamedDefinition extends Annotated {
  readonly name: Name;
}

export interface ModuleDefinition extends NamedDefinition {
  readonly kind: "module";
  readonly definitions: readonly Definition[];
}

export interface StructDefinition extends NamedDefinition {
  readonly kind: "struct";
  readonly base: ScopedName | undefined;
  /** The types declared inside it. */
  readonly definitions: readonly Definition[];
  readonly members: readonly Members[];
}

export interface UnionDefinition extends NamedDefinition {
  readonly kind: "union";
  readonly discriminator: Element;
  readonly definitions: readonly Definition[];
  readonly cases: readonly Case[];
}

export interface ForwardDefinition extends NamedDefinition {
  readonly kind: "forward";
  readonly of: "struct" | "union";
}

export interface EnumDefinition extends NamedDefinition {
  readonly kind: "enum" | "bitmask";
  readonly enumerators: readonly Enumerator[];
}

export interface BitsetDefinition extends NamedDefinition {
  readonly kind: "bitset";
  readonly base: ScopedName | undefined;
  readonly fields: readonly Bitfield[];
}

export interface TypedefDefinition extends Members {
  readonly kind: "typedef";
}

export interface ConstDefinition extends NamedDefinition {
  readonly kind: "const";
  readonly type: TypeSpec;
  readonly value: Expression;
}

export interface AnnotationDefinition extends NamedDefinition {
  readonly kind: "annotation";
  readonly definitions: readonly Definition[];
  readonly parameters: readonly AnnotationParameter[];
}

/** An interface, exception, value type or the like: no DDS data type, though it may declare some. */
export interface ForeignDefinition extends NamedDefinition {
  readonly kind: "foreign";
  readonly keyword: string;
  readonly bases: readonly ScopedName[];
  /** Nothing for a forward declaration. */
  readonly definitions: readonly Definition[] | undefined;
}

/** `#pragma keylist`, which lists all keys, or `DCPS_DATA_KEY` and `DCPS_DATA_TYPE`, which add one or none. */
export interface KeyPragma {
  readonly kind: "keys";
  readonly type: ScopedName;
  readonly complete: boolean;
  readonly paths: readonly { readonly names: readonly string[]; readonly at: Site }[];
}

export type Definition =
  | ModuleDefinition
  | StructDefinition
  | UnionDefinition
  | ForwardDefinition
  | EnumDefinition
  | BitsetDefinition
  | TypedefDefinition
  | ConstDefinition
  | AnnotationDefinition
  | ForeignDefinition
  | KeyPragma;

/** One input with all that it includes. */
export interface Specification {
  readonly definitions: readonly Definition[];
  /** Whether a name may have been declared in text that was lost to an error, so that its absence is no news. */
  mayBeLost(name: string): boolean;
}

/** The names that a definition declares. */
export function namesOf(definition: Definition): readonly Name[] {
  if (definition.kind === "keys" || definition.kind === "annotation") return [];
  return definition.kind === "typedef" ? definition.declarators.map(({ name }) => name) : [definition.name];
}

/** Where the definitions declare a scoped name. */
export function findDeclared(
  definitions: readonly Definition[],
  [first, ...rest]: readonly string[],
): Name | undefined {
  for (const definition of definitions) {
    const name = namesOf(definition).find(({ text }) => text === first);
    const inner = (name && "definitions" in definition && definition.definitions) || [];
    const found = rest.length === 0 ? name : findDeclared(inner, rest);
    if (found) return found;
  }
  return undefined;
}

/** As it was written. */
export function spellName({ absolute, parts }: ScopedName): string {
  return (absolute ? "::" : "") + parts.join("::");
}
