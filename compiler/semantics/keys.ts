import { allMembers, scopedName, unaliased, type StructMember, type StructType } from "../../runtime/schema/model.js";
import { LIMITS } from "../diagnostics/limits.js";
import type { Site } from "../diagnostics/source-file.js";
import { didYouMean } from "../diagnostics/suggestion.js";
import { spellName, type KeyPragma } from "../syntax/tree.js";
import type { Scope } from "./scope.js";
import { lineage } from "./structs.js";
import type { Unit, Writable } from "./unit.js";

type Path = readonly string[];

/** The members that a key takes from a struct. One that maps to nothing is taken by its own key, or whole. */
type Selection = Map<StructMember, { at: Site; parts: Selection | undefined }>;

function findMember(type: StructType, name: string, unit: Unit): StructMember | undefined {
  for (const owner of lineage(type)) {
    const found = unit.structs.get(owner)!.members.get(name.toLowerCase());
    if (found?.name === name) return owner.members[found.index];
  }
  return undefined;
}

function siteOf(type: StructType, member: StructMember, unit: Unit): Site {
  const folded = member.name.toLowerCase();
  const owner = [...lineage(type)].find((candidate) => unit.structs.get(candidate)!.members.has(folded))!;
  return unit.structs.get(owner)!.members.get(folded)!.at;
}

/** The struct that a member holds, if it holds a defined one. */
function structIn({ type }: StructMember, unit: Unit): StructType | undefined {
  const core = unaliased(type);
  return core.kind === "struct" && unit.structs.has(core) ? core : undefined;
}

function attachPragma(pragma: KeyPragma, scope: Scope, unit: Unit): void {
  const found = scope.lookUp(pragma.type);
  // OpenDDS names the type in full, from whatever scope.
  const [entry] = found.length > 0 ? found : scope.lookUp({ ...pragma.type, absolute: true });
  if (!entry) return unit.reportUnresolved(pragma.type, scope, [], ({ kind }) => kind === "type");
  const type = entry.meaning.kind === "type" ? unaliased(entry.meaning.type) : undefined;
  const facts = type?.kind === "struct" ? unit.structs.get(type) : undefined;
  if (facts) {
    facts.pragmas.push(pragma);
  } else if (pragma.paths.length > 0 && entry.meaning.kind !== "broken") {
    unit.reporter.error(
      "bad-key-pragma",
      `${spellName(pragma.type)} is not a defined struct, so it has no keys`,
      pragma.type.at,
    );
  }
}

/** Works out the leaves of every struct's key, from all the ways to declare one. */
class Keys {
  readonly #unit: Unit;
  readonly #keys = new Map<StructType, readonly Path[]>();
  readonly #wholes = new Map<StructType, readonly Path[]>();
  readonly #entered: StructType[] = [];

  constructor(unit: Unit) {
    this.#unit = unit;
  }

  of(type: StructType): readonly Path[] {
    let paths = this.#keys.get(type);
    if (!paths) {
      const inherited = type.base ? this.of(type.base) : [];
      const selection = this.#select(type);
      paths = selection.size === 0 ? inherited : this.#combine(type, inherited, this.#leaves(type, selection));
      this.#keys.set(type, paths);
    }
    return paths;
  }

  /** A pragma may name inherited members, so the two lists can overlap and interleave. */
  #combine(type: StructType, inherited: readonly Path[], own: readonly Path[]): readonly Path[] {
    const { members } = this.#unit.structs.get(type)!;
    if (inherited.length === 0 || own.every(([name]) => members.has(name!.toLowerCase()))) {
      return this.#limited([...inherited, ...own], type);
    }
    const order = new Map(allMembers(type).map(({ name }, index) => [name, index]));
    const paths = [...new Map([...inherited, ...own].map((path) => [path.join("."), path])).values()];
    return this.#limited(paths, type).sort((a, b) => order.get(a[0]!)! - order.get(b[0]!)!);
  }

  #select(type: StructType): Selection {
    const unit = this.#unit;
    const { pragmas } = unit.structs.get(type)!;
    const selection: Selection = new Map();
    const annotated = type.members.filter(({ key }) => key);
    for (const { names, at } of pragmas.flatMap(({ paths }) => paths)) this.#addPath(type, selection, names, at);
    for (const member of annotated) {
      // `@key at` with `#pragma keylist T at.row` agree that at is a key, and the pragma says which part.
      if (!selection.has(member)) selection.set(member, { at: siteOf(type, member, unit), parts: undefined });
    }
    for (const member of type.members) (member as Writable<StructMember>).key = selection.has(member);
    if (pragmas.length > 0) this.#checkAgreement(type, pragmas, annotated);
    return selection;
  }

  /** A keylist is the whole key, so it conflicts with any other declaration of a key that it leaves out. */
  #checkAgreement(type: StructType, pragmas: readonly KeyPragma[], annotated: readonly StructMember[]): void {
    const declared = new Set(pragmas.flatMap(({ paths }) => paths.map(({ names }) => names.join("."))));
    for (const { paths, type: name } of pragmas.filter(({ complete }) => complete)) {
      const listed = new Set(paths.map(({ names }) => names.join(".")));
      const heads = new Set(paths.map(({ names }) => names[0]));
      const omitted =
        annotated.find((member) => !heads.has(member.name))?.name ?? [...declared].find((path) => !listed.has(path));
      if (omitted === undefined) continue;
      const message = `this keylist leaves out ${omitted}, which is declared to be a key of ${type.name} elsewhere`;
      this.#unit.reporter.error("conflicting-keys", message, name.at);
    }
  }

  #addPath(root: StructType, selection: Selection, names: Path, at: Site): void {
    const unit = this.#unit;
    const refuse = (message: string): undefined => unit.reporter.error("bad-key-pragma", message, at);
    if (unit.structs.get(root)!.notKeys.has(names[0]!)) {
      return unit.reporter.error(
        "conflicting-keys",
        `${names[0]} is named as a key here, but is marked @key(FALSE)`,
        at,
      );
    }
    let type: StructType | undefined = root;
    let level: Selection | undefined = selection;
    for (const [index, name] of names.entries()) {
      if (!type) return refuse(`${names.slice(0, index).join(".")} is not a struct, so it has no member ${name}`);
      const member = findMember(type, name, unit);
      if (!member) {
        if (unit.brokenMembers.has(name) || unit.mayBeLost([name])) return;
        const known = allMembers(type).map((candidate) => candidate.name);
        return refuse(`${scopedName(type)} has no member named ${name}${didYouMean(name, known)}`);
      }
      const last = index === names.length - 1;
      if (last || level?.has(member) === false) level?.set(member, { at, parts: last ? undefined : new Map() });
      level = level?.get(member)!.parts;
      type = structIn(member, unit);
    }
  }

  #leaves(type: StructType, selection: Selection): Path[] {
    const { reporter } = this.#unit;
    const paths: Path[] = [];
    const own = type.members.filter((member) => selection.has(member));
    for (const member of own.length === selection.size ? own : allMembers(type)) {
      const { at, parts } = selection.get(member) ?? {};
      if (!at) continue;
      if (member.optional || member.nonSerialized) {
        const fault = member.optional ? "optional" : "@non_serialized";
        const implied =
          member.key || this.#entered.length === 0
            ? ""
            : `, and ${member.name} is part of the key of ${scopedName(this.#entered[0]!)}`;
        reporter.error("bad-key", `a key member cannot be ${fault}${implied}`, at);
      }
      const inner = structIn(member, this.#unit);
      const tails = inner ? this.#descend(type, inner, parts, at) : [[]];
      for (const tail of tails) {
        if (tail.length >= LIMITS.nesting) this.#tooDeep(at);
        paths.push([member.name, ...tail]);
      }
      this.#limited(paths, type);
    }
    return paths;
  }

  /** The leaves that a key takes from a member of struct type: those selected, else its key, else all of it. */
  #descend(outer: StructType, type: StructType, parts: Selection | undefined, at: Site): readonly Path[] {
    const { reporter } = this.#unit;
    if (!parts && (type === outer || this.#entered.includes(type))) {
      reporter.abandon("bad-key", `the key of ${scopedName(type)} would contain itself`, at);
    }
    if (this.#entered.push(outer) > LIMITS.nesting) this.#tooDeep(at);
    let paths = parts ? this.#leaves(type, parts) : this.of(type);
    if (!parts && paths.length === 0) paths = this.#whole(type);
    this.#entered.pop();
    if (paths.length === 0 && !parts) reporter.error("bad-key", `${scopedName(type)} has no member to be a key`, at);
    return paths;
  }

  #whole(type: StructType): readonly Path[] {
    if (!this.#wholes.has(type)) {
      const members = allMembers(type).filter(({ nonSerialized }) => !nonSerialized);
      const selection: Selection = new Map(
        members.map((member) => [member, { at: siteOf(type, member, this.#unit), parts: undefined }]),
      );
      this.#wholes.set(type, this.#leaves(type, selection));
    }
    return this.#wholes.get(type)!;
  }

  #limited(paths: Path[], type: StructType): Path[] {
    if (paths.length <= LIMITS.keyLeaves) return paths;
    const message = `a key with ${scopedName(type)} in it has more than ${LIMITS.keyLeaves} members`;
    return this.#unit.reporter.abandon("limit", message, this.#unit.declarations.get(type));
  }

  #tooDeep(at: Site): never {
    return this.#unit.reporter.abandon("limit", `this key is nested more than ${LIMITS.nesting} deep`, at);
  }
}

/** Fills in `keyPaths`, once every struct and pragma of an input is known. */
export function resolveKeys(unit: Unit): void {
  for (const { pragma, scope } of unit.keyPragmas) attachPragma(pragma, scope, unit);
  const keys = new Keys(unit);
  for (const [type, { pragmas }] of unit.structs) {
    Object.assign(type, { keyPaths: keys.of(type) }, pragmas.length > 0 && { nested: false });
  }
}
