import type { Reporter } from "../diagnostics/reporter.js";
import { didYouMean } from "../diagnostics/suggestion.js";
import { spellName, type Annotation, type Expression } from "../syntax/tree.js";

/** An annotation's arguments by parameter. `unnamed` is the parameter that a lone argument without a name sets. */
export function matchArguments(
  annotation: Annotation,
  parameters: { has(name: string): boolean; keys(): Iterable<string> },
  unnamed: string | undefined,
  reporter: Reporter,
): Map<string, Expression> | undefined {
  const title = `@${spellName(annotation.name)}`;
  const values = new Map<string, Expression>();
  for (const { name, value } of annotation.arguments) {
    const refuse = (message: string): undefined => reporter.error("bad-annotation", message, name?.at ?? value.at);
    const parameter = name?.text ?? (annotation.arguments.length === 1 ? unnamed : undefined);
    if (parameter !== undefined && parameters.has(parameter)) {
      if (values.has(parameter)) return refuse(`${title} is given ${parameter} twice`);
      values.set(parameter, value);
      continue;
    }
    const known = [...parameters.keys()];
    if (known.length === 0) return refuse(`${title} takes no arguments`);
    if (parameter === undefined) return refuse(`the arguments of ${title} need their names: ${known.join(", ")}`);
    return refuse(`${title} has no parameter ${parameter}${didYouMean(parameter, known)}`);
  }
  return values;
}
