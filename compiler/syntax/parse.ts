import type { Reporter } from "../diagnostics/reporter.js";
import { scanText } from "../preprocess/scanner.js";
import type { Token } from "../preprocess/token.js";
import { IdlParser } from "./idl-parser.js";
import type { Parse } from "./recovering-parser.js";
import { toTerminals } from "./terminals.js";
import type { Annotation, Specification } from "./tree.js";

const OF_TYPES = /^(?:final|appendable|mutable|extensibility|nested|top_level|topic|autoid|bit_?bound|bitset)$/i;

let parser: IdlParser | undefined;

function begin(tokens: readonly Token[], strict: boolean, reporter: Reporter): Parse {
  const input = toTerminals(tokens, reporter);
  const state = { ...input, reporter, strict, lostNames: new Set<string>(), commented: [], inlined: [], depth: 0 };
  (parser ??= new IdlParser()).start(state);
  return state;
}

/** Parses the preprocessed tokens of one input. What has a syntax error is reported and left out. */
export function parse(tokens: readonly Token[], strict: boolean, reporter: Reporter): Specification {
  const { commented, inlined, lostNames } = begin(tokens, strict, reporter);
  const definitions = parser!.specification();

  for (const { node, annotation } of commented) {
    begin(scanText(annotation.text, annotation.at), false, reporter);
    const [parsed] = parser!.annotations() ?? [];
    const [fault] = parser!.errors;
    if (fault) reporter.error("syntax", `in the annotation ${annotation.text}: ${fault.message}`, annotation.at);
    else if (parsed) node.annotations.push(parsed);
  }
  const ofType = ({ name }: Annotation): boolean => OF_TYPES.test(name.parts.join("::"));
  for (const { owner, type } of inlined) {
    type.annotations = owner.annotations.filter(ofType);
    owner.annotations = owner.annotations.filter((annotation) => !ofType(annotation));
  }
  // The parser outlives the run, and must not keep its input alive.
  begin([], strict, reporter);
  return { definitions, mayBeLost: (name) => lostNames.has(name) };
}
