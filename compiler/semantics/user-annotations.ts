import type { AppliedAnnotation, Literal } from "../../runtime/schema/model.js";
import { spellName, type Annotation, type ScopedName } from "../syntax/tree.js";
import { matchArguments } from "./annotation-arguments.js";
import { literalOf } from "./constants.js";
import { evaluate } from "./expressions.js";
import { innerOf, type AnnotationType, type Scope } from "./scope.js";
import type { Context } from "./unit.js";

/** The `@annotation` declaration that a name refers to. */
export function findAnnotation({ absolute, parts }: ScopedName, from: Scope): AnnotationType | undefined {
  const name = parts.at(-1)!;
  if (parts.length > 1) {
    const [owner] = from.lookUp({ absolute, parts: parts.slice(0, -1) });
    return owner && innerOf(owner)?.annotations?.get(name);
  }
  return from.outwards
    .slice(absolute ? -1 : 0)
    .find(({ annotations }) => annotations?.has(name))
    ?.annotations!.get(name);
}

/** Checks a user's annotation against its declaration. */
export function applyAnnotation(
  annotation: Annotation,
  { inner, parameters }: AnnotationType,
  context: Context,
): AppliedAnnotation | undefined {
  const { reporter } = context.unit;
  const unnamed = parameters.size === 1 ? [...parameters.keys()][0] : "value";
  const given = matchArguments(annotation, parameters, parameters.has(unnamed!) ? unnamed : undefined, reporter);
  if (!given) return undefined;

  const values = new Map<string, Literal>();
  for (const [name, expression] of given) {
    const { type } = parameters.get(name)!;
    // A constant that the annotation declares is visible in its arguments.
    const own = expression.kind === "name" && inner.own(expression.parts[0]!);
    const where = own ? { ...context, scope: inner } : context;
    const value = type ? literalOf(expression, type, where) : (evaluate(expression, {}, where)?.value as Literal);
    if (value !== undefined) values.set(name, value);
  }
  for (const [name, { required }] of parameters) {
    if (!required || given.has(name)) continue;
    reporter.warning("bad-annotation", `@${spellName(annotation.name)} is given no ${name}`, annotation.at);
    break;
  }
  return { scopedName: inner.path.join("::"), parameters: values };
}
