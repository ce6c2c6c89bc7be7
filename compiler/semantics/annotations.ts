import type { Representation } from "../../runtime/qos/policies.js";
import type { AppliedAnnotation, Extensibility, Named, TryConstruct, Verbatim } from "../../runtime/schema/model.js";
import type { Site } from "../diagnostics/source-file.js";
import { didYouMean } from "../diagnostics/suggestion.js";
import { spellName, type Annotation, type Expression } from "../syntax/tree.js";
import { matchArguments } from "./annotation-arguments.js";
import { literalOf } from "./constants.js";
import { evaluate, type Value } from "./expressions.js";
import { STANDARD_ANNOTATIONS, standardName, type StandardName, type Target } from "./standard-annotations.js";
import { defined, type Context } from "./unit.js";
import { applyAnnotation, findAnnotation } from "./user-annotations.js";

interface Use {
  readonly at: Site;
  readonly values: ReadonlyMap<string, Expression>;
}

/** The names that a parameter may have, each standing for its own spelling in the model. */
function choices(names: string, meaning: (name: string) => string): ReadonlyMap<string, Value> {
  return new Map(names.split(" ").map((name) => [name, { kind: "string", value: meaning(name) }]));
}

const kebab = (name: string): string => name.toLowerCase().replace("_", "-");
const KINDS = "FINAL APPENDABLE MUTABLE EXTENSIBLE";
const EXTENSIBILITIES = choices(`${KINDS} ${KINDS.replace(/\w+/g, "$&_EXTENSIBILITY")}`, (name) =>
  name.replace("_EXTENSIBILITY", "").replace("EXTENSIBLE", "APPENDABLE").toLowerCase(),
);
const AUTO_IDS = choices("SEQUENTIAL HASH", kebab);
const TRY_CONSTRUCTS = choices("DISCARD USE_DEFAULT TRIM", kebab);
const PLACEMENTS = choices(
  "BEGIN_FILE BEFORE_DECLARATION BEGIN_DECLARATION END_DECLARATION AFTER_DECLARATION END_FILE",
  (name) => name,
);
/** XTypes 1.3, 7.3.1.2.1: the bits of `DataRepresentationMask`. */
const REPRESENTATION_BITS = { XCDR1: 1n, XCDR: 1n, XML: 2n, XCDR2: 4n };
const REPRESENTATIONS = new Map<string, Value>(
  Object.entries(REPRESENTATION_BITS).map(([name, value]) => [name, { kind: "integer", value }]),
);
const NO_USES: readonly Use[] = [];

/** The annotations of one declaration. Building it reports those that are unknown or out of place. */
export class Annotations {
  readonly #context: Context;
  readonly #doc: string | undefined;
  readonly #users: AppliedAnnotation[] = [];
  #uses: Map<StandardName, Use[]> | undefined;

  constructor(
    node: { annotations: readonly Annotation[]; doc?: string | undefined },
    target: Target,
    context: Context,
  ) {
    this.#context = context;
    this.#doc = node.doc;
    for (const annotation of node.annotations) this.#add(annotation, target);
  }

  /** Where an annotation is, if it is there. */
  at(name: StandardName): Site | undefined {
    return this.#all(name)[0]?.at;
  }

  /** An argument of an annotation. One that is given twice must have the same value each time. */
  read<Result>(
    name: StandardName,
    interpret: (expression: Expression) => Result | undefined,
    { parameter = "value", fallback }: { parameter?: string; fallback?: Result } = {},
  ): Result | undefined {
    let first: Result | undefined;
    for (const { at, values } of this.#all(name)) {
      const expression = values.get(parameter);
      const result = expression ? interpret(expression) : fallback;
      first ??= result;
      if (result !== undefined && String(result) !== String(first)) {
        return this.refuse(`@${name} is given twice, with different values`, at);
      }
    }
    return first;
  }

  flag(name: StandardName): boolean | undefined {
    if (!this.#uses?.has(name)) return undefined;
    const interpret = (value: Expression): boolean => literalOf(value, { kind: "boolean" }, this.#context) as boolean;
    return this.read(name, interpret, { fallback: true });
  }

  text(name: StandardName, options?: { parameter?: string; fallback?: string }): string | undefined {
    return this.read(name, (value) => this.#string(value), options);
  }

  extensibility(): Extensibility | undefined {
    const stated = (["final", "appendable", "mutable"] as const).filter((name) => this.at(name));
    const kinds = new Set([...stated, this.read("extensibility", (value) => this.#choice(value, EXTENSIBILITIES))]);
    kinds.delete(undefined);
    if (kinds.size > 1)
      return this.refuse(`a type cannot be both ${[...kinds].join(" and ")}`, this.at(stated.at(-1)!)!);
    return [...kinds][0] as Extensibility | undefined;
  }

  autoIdHash(): boolean {
    const kind = this.read("autoid", (value) => this.#choice(value, AUTO_IDS), { fallback: "hash" });
    return kind === undefined ? this.#context.autoIdHash : kind === "hash";
  }

  tryConstruct(): TryConstruct | undefined {
    const interpret = (value: Expression): TryConstruct => this.#choice(value, TRY_CONSTRUCTS) as TryConstruct;
    return this.read("try_construct", interpret, { fallback: "use-default" });
  }

  representations(): readonly Representation[] | undefined {
    const at = this.at("data_representation");
    if (!at) return this.#context.representations;
    let mask = 0n;
    for (const { values } of this.#all("data_representation")) {
      const value = evaluate(values.get("allowed_kinds")!, { names: REPRESENTATIONS }, this.#context);
      if (!value) return undefined;
      if (value.kind === "integer") mask |= value.value;
    }
    const kinds = (["XCDR1", "XCDR2"] as const).filter((kind) => mask & REPRESENTATION_BITS[kind]);
    if (kinds.length === 0) return this.refuse("@data_representation must allow XCDR1 or XCDR2", at);
    return kinds.map((kind) => kind.toLowerCase() as Representation);
  }

  /** The parts of the model that every declaration has. */
  describe(name: string): Named {
    if (!this.#uses?.has("verbatim") && this.#users.length === 0)
      return this.#doc ? { name, doc: this.#doc } : { name };
    const verbatim = this.#all("verbatim").map(({ values }): Verbatim => {
      const [language, placement, text] = ["language", "placement", "text"].map((key) => values.get(key));
      return {
        language: (language && this.#string(language)) ?? "*",
        placement: (placement && this.#choice(placement, PLACEMENTS, true)) ?? "BEFORE_DECLARATION",
        text: this.#string(text!) ?? "",
      };
    });
    const comments = verbatim.filter(({ language }) => language === "comment").map(({ text }) => text);
    return {
      name,
      ...defined({
        doc: [this.#doc, ...comments].filter(Boolean).join("\n") || undefined,
        verbatim: verbatim.length > 0 ? verbatim : undefined,
        annotations: this.#users.length > 0 ? this.#users : undefined,
      }),
    };
  }

  refuse(message: string, at: Site): undefined {
    return this.#context.unit.reporter.error("bad-annotation", message, at);
  }

  #all(name: StandardName): readonly Use[] {
    return this.#uses?.get(name) ?? NO_USES;
  }

  #string(expression: Expression): string | undefined {
    return literalOf(expression, { kind: "string", bound: undefined }, this.#context) as string | undefined;
  }

  /** Vendors also quote these names: `@extensibility("MUTABLE")`. With `anyText`, any string will do. */
  #choice(expression: Expression, names: ReadonlyMap<string, Value>, anyText = false): string | undefined {
    const value = evaluate(expression, { names }, this.#context);
    const text = value?.kind === "string" || value?.kind === "enumerator" ? value.value : undefined;
    const chosen = names.get(text?.toUpperCase().replaceAll("-", "_") ?? "")?.value ?? (anyText ? text : undefined);
    if (chosen !== undefined || !value) return chosen as string | undefined;
    return this.refuse(
      `expected one of ${[...names.keys()].slice(0, anyText ? undefined : 3).join(", ")}`,
      expression.at,
    );
  }

  #add(annotation: Annotation, target: Target): void {
    const written = annotation.name.parts.join("::");
    const name = standardName(written);
    const declared = findAnnotation(annotation.name, this.#context.scope);
    // Files that must also suit older compilers declare the standard annotations themselves.
    const known = name && STANDARD_ANNOTATIONS.get(name)!.parameters;
    if (name && [...(declared?.parameters.keys() ?? [])].every((parameter) => known!.includes(parameter))) {
      this.#addStandard(name, annotation, target);
    } else if (declared) {
      const applied = applyAnnotation(annotation, declared, this.#context);
      if (applied) this.#users.push(applied);
    } else {
      this.#warnUnknown(annotation);
    }
  }

  #addStandard(name: StandardName, annotation: Annotation, target: Target): void {
    const { reporter } = this.#context.unit;
    const { at } = annotation;
    const { parameters, required = [], targets, harmless } = STANDARD_ANNOTATIONS.get(name)!;
    if (targets && !targets.includes(target)) {
      const message = `@${name} does not apply to this ${target}, only to: ${targets.join(", ")}`;
      return harmless ? reporter.warning("bad-annotation", message, at) : this.refuse(message, at);
    }
    const values = matchArguments(
      annotation,
      new Set(parameters),
      name === "range" ? undefined : parameters.at(-1),
      reporter,
    );
    if (!values) return;
    const missing = required.find((parameter) => !values.has(parameter));
    if (missing)
      return this.refuse(`@${name} needs ${missing === "value" ? "a value" : `its argument ${missing}`}`, at);
    const uses = (this.#uses ??= new Map<StandardName, Use[]>()).get(name);
    if (uses) uses.push({ at, values });
    else this.#uses.set(name, [{ at, values }]);
  }

  #warnUnknown({ name, at }: Annotation): void {
    const { unit } = this.#context;
    const written = spellName(name);
    const identity = `${written} ${at.file.name}`;
    if (unit.warnedAnnotations.has(identity)) return;
    unit.warnedAnnotations.add(identity);
    const hint = didYouMean(written, STANDARD_ANNOTATIONS.keys(), "@");
    unit.reporter.warning("unknown-annotation", `the unknown annotation @${written} is ignored${hint}`, at);
  }
}
