// What structs and unions have in common: they can be declared before they are defined.
import type { Aggregate, Extensibility, StructType, UnionType } from "../../runtime/schema/model.js";
import type { Name } from "../syntax/tree.js";
import type { Annotations } from "./annotations.js";
import { Scope } from "./scope.js";
import { defined, type Context } from "./unit.js";

type Kinds = { struct: StructType; union: UnionType };

/** A struct or union to be filled in, and the scope that it opens. */
export interface Opened<Kind extends keyof Kinds> {
  readonly type: Kinds[Kind];
  readonly inner: Scope;
}

function declareNew<Kind extends keyof Kinds>(
  kind: Kind,
  name: Name,
  { unit, scope }: Context,
): Opened<Kind> | undefined {
  // The rest comes with the definition. An input that leaves one out has an error, and its model is dropped.
  const type = { kind, name: name.text, scope: scope.path } as Kinds[Kind];
  const inner = new Scope(scope, name.text);
  if (!scope.declare(name, { kind: "type", type, inner }, unit.reporter)) return undefined;
  unit.incomplete.set(type, name.at);
  return { type, inner };
}

/** `struct Name;`, which may be repeated, before the definition and after it. */
export function declareForward(kind: keyof Kinds, name: Name, context: Context): void {
  const earlier = context.scope.own(name.text)?.meaning;
  if (earlier?.kind !== "type" || earlier.type.kind !== kind) declareNew(kind, name, context);
}

/** Begins a definition, with the object that a forward declaration made if there was one. */
export function openAggregate<Kind extends keyof Kinds>(
  kind: Kind,
  name: Name,
  context: Context,
): Opened<Kind> | undefined {
  const earlier = context.scope.own(name.text)?.meaning;
  if (earlier?.kind !== "type" || earlier.type.kind !== kind || !context.unit.incomplete.has(earlier.type)) {
    return declareNew(kind, name, context);
  }
  context.scope.set(name, earlier);
  return { type: earlier.type as Kinds[Kind], inner: earlier.inner! };
}

/** The parts of the model that the annotations of a struct or union decide. */
export function describeAggregate(
  name: Name,
  extensibility: Extensibility,
  annotations: Annotations,
  context: Context,
): Aggregate {
  const topLevel = annotations.flag("top_level") ?? (annotations.at("topic") ? true : undefined);
  return {
    ...annotations.describe(name.text),
    scope: context.scope.path,
    extensibility,
    nested: annotations.flag("nested") ?? (topLevel === undefined ? context.nested : !topLevel),
    autoIdHash: annotations.autoIdHash(),
    ...defined({
      topicName: annotations.text("topic", { parameter: "name" }) || undefined,
      representations: annotations.representations(),
    }),
  };
}
