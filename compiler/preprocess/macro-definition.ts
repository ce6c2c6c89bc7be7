import type { Reporter } from "../diagnostics/reporter.js";
import type { Site } from "../diagnostics/source-file.js";
import { spell, type Token } from "./token.js";

/** A `#define`. */
export interface Macro {
  readonly name: string;
  /** Each parameter's position; nothing for a macro without parentheses. */
  readonly parameters: ReadonlyMap<string, number> | undefined;
  readonly variadic: boolean;
  readonly body: readonly Token[];
  /** Equal for equal definitions. */
  readonly spelling: string;
}

function readParameters(list: readonly Token[]): Map<string, number> | undefined {
  const parameters = new Map<string, number>();
  for (let index = 0; index < list.length; index += 2) {
    const { kind, text } = list[index]!;
    const last = index === list.length - 1;
    if (kind !== "word" && !(last && text === "...")) return undefined;
    if (parameters.has(text) || (!last && (list[index + 1]!.text !== "," || !list[index + 2]))) return undefined;
    parameters.set(text === "..." ? "__VA_ARGS__" : text, index / 2);
  }
  return parameters;
}

/** Reads what follows `#define`. */
export function readMacro(tokens: readonly Token[], at: Site, reporter: Reporter): Macro | undefined {
  const refuse = (message: string, site: Site): undefined => reporter.error("macro-definition", message, site);
  const [name, opening] = tokens;
  if (name?.kind !== "word" || name.text === "defined") return refuse("#define needs a macro name", name ?? at);

  let parameters: Map<string, number> | undefined;
  let bodyStart = 1;
  if (opening?.text === "(" && !opening.spaced) {
    bodyStart = tokens.findIndex(({ text }) => text === ")") + 1;
    parameters = bodyStart > 0 ? readParameters(tokens.slice(2, bodyStart - 1)) : undefined;
    if (!parameters) return refuse("a macro's parameters are different names between commas, and then ')'", opening);
  }
  const body = tokens.slice(bodyStart);
  for (const [index, token] of body.entries()) {
    const next = body[index + 1];
    if (token.text === "##" && (index === 0 || !next || next.text === "##")) {
      return refuse("## needs a token on each side", token);
    }
    if (token.text === "#" && parameters && !parameters.has(next?.text ?? "")) {
      return refuse("# must be followed by a parameter of the macro", token);
    }
  }
  const spelling = `${parameters ? `(${[...parameters.keys()].join()})` : ""} ${spell(body)}`;
  return { name: name.text, parameters, variadic: tokens[bodyStart - 2]?.text === "...", body, spelling };
}
