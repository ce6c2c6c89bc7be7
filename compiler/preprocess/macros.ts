import { LIMITS } from "../diagnostics/limits.js";
import type { Reporter } from "../diagnostics/reporter.js";
import type { Site } from "../diagnostics/source-file.js";
import { readMacro, type Macro } from "./macro-definition.js";
import { scanText } from "./scanner.js";
import { spell, withNotes, type Notes, type Token } from "./token.js";

/** A long token counts against the expansion limit as one token for every so many characters. */
const CHARACTERS_PER_TOKEN = 16;

/** Tokens still to be rescanned, over the rest of the text. A macro among them marks where its expansion ends. */
class Input {
  readonly #pending: (Token | Macro)[] = [];
  readonly #tokens: readonly Token[];
  readonly #expanding: Set<Macro>;
  #index = 0;
  /** The token that `next` last gave. */
  last: Token | undefined;

  constructor(tokens: readonly Token[], expanding: Set<Macro>) {
    this.#tokens = tokens;
    this.#expanding = expanding;
  }

  peek(): Token | undefined {
    for (let top = this.#pending.at(-1); top; top = this.#pending.at(-1)) {
      if ("kind" in top) return top;
      this.#expanding.delete(top);
      this.#pending.pop();
    }
    return this.#tokens[this.#index];
  }

  next(): Token | undefined {
    const token = this.peek();
    if (!this.#pending.pop()) this.#index++;
    return (this.last = token);
  }

  push(macro: Macro, expansion: readonly Token[]): void {
    this.#expanding.add(macro);
    this.#pending.push(macro);
    for (let index = expansion.length - 1; index >= 0; index--) this.#pending.push(expansion[index]!);
  }
}

/** The macros of one input, expanded as C99 6.10.3 says. */
export class Macros {
  /** Changes whenever a macro does. */
  version = 0;
  readonly #reporter: Reporter;
  readonly #macros = new Map<string, Macro>();
  readonly #expanding = new Set<Macro>();
  #budget: number = LIMITS.expandedTokens;

  constructor(reporter: Reporter) {
    this.#reporter = reporter;
  }

  has(name: string): boolean {
    return this.#macros.has(name);
  }

  /** Takes what follows `#define`. */
  define(tokens: readonly Token[], at: Site): void {
    const macro = readMacro(tokens, at, this.#reporter);
    if (!macro) return;
    const earlier = this.#macros.get(macro.name);
    if (earlier?.spelling === macro.spelling) return;
    if (earlier) this.#reporter.warning("macro-redefined", `the macro ${macro.name} is redefined`, tokens[0]!);
    this.#macros.set(macro.name, macro);
    this.version++;
  }

  undefine(name: string): void {
    if (this.#macros.delete(name)) this.version++;
  }

  /** Counts tokens that the files do not hold themselves against the limit. */
  charge(tokens: number, at: Site): void {
    this.#budget -= tokens;
    if (this.#budget >= 0) return;
    const message = `macros and repeated includes expand to more than ${LIMITS.expandedTokens} tokens`;
    this.#reporter.abandon("limit", message, at);
  }

  /** In a condition, the operand of `defined` stays as it is. */
  expand(tokens: readonly Token[], { depth = 0, inCondition = false } = {}): readonly Token[] {
    if (!tokens.some(({ text }) => this.#macros.has(text) || text === "__LINE__")) return tokens;
    const output: Token[] = [];
    const input = new Input(tokens, this.#expanding);
    let orphaned: Notes | undefined;
    for (let next = input.next(); next; next = input.next()) {
      const token = withNotes(next, orphaned);
      const macro = token.painted || (inCondition && followsDefined(output)) ? undefined : this.#macros.get(token.text);
      orphaned = undefined;
      if (token.text === "__LINE__") {
        output.push({ ...token, kind: "number", text: String(token.file.locate(token.offset).line) });
      } else if (macro && this.#expanding.has(macro)) {
        output.push({ ...token, painted: true });
      } else if (!macro || (macro.parameters && input.peek()?.text !== "(")) {
        output.push(token);
      } else {
        const values = macro.parameters ? this.#readArguments(macro, token, input) : [];
        const expansion = values ? this.#substitute(macro, token, values, depth) : [];
        orphaned = keepNotes(token, macro.parameters && input.last?.notes, expansion, output);
        input.push(macro, expansion);
      }
    }
    return output;
  }

  #readArguments({ name, parameters, variadic }: Macro, use: Token, input: Input): Token[][] | undefined {
    const wanted = parameters!.size;
    const values: Token[][] = [[]];
    input.next();
    for (let depth = 0, token = input.next(); token?.text !== ")" || depth > 0; token = input.next()) {
      if (!token) return this.#reporter.error("macro-arguments", `the arguments of ${name} have no closing ')'`, use);
      this.charge(1, use);
      if (token.text === "(") depth++;
      if (token.text === ")") depth--;
      if (token.text === "," && depth === 0 && !(variadic && values.length === wanted)) values.push([]);
      else values.at(-1)!.push(token);
    }
    if (variadic && values.length === wanted - 1) values.push([]);
    const given = wanted === 0 && values.length === 1 && values[0]!.length === 0 ? 0 : values.length;
    if (given === wanted) return values;
    return this.#reporter.error("macro-arguments", `the macro ${name} takes ${wanted} arguments, not ${given}`, use);
  }

  #substitute({ body, parameters }: Macro, use: Token, values: readonly Token[][], depth: number): Token[] {
    if (depth >= LIMITS.nesting) {
      this.#reporter.abandon("limit", `macro arguments are nested more than ${LIMITS.nesting} deep`, use);
    }
    const valueOf = (token: Token | undefined): Token[] | undefined => values[parameters?.get(token?.text ?? "") ?? -1];
    const output: Token[] = [];
    let leftIsEmpty = true;
    this.charge(1 + body.length, use);
    for (let index = 0; index < body.length; index++) {
      const pastes = body[index]!.text === "##";
      const token = body[pastes ? ++index : index]!;
      const value = valueOf(token);
      let piece: readonly Token[];
      if (parameters && token.text === "#") piece = [stringize(valueOf(body[++index])!, use)];
      else if (!value) piece = [{ ...token, file: use.file, offset: use.offset }];
      else piece = pastes || body[index + 1]?.text === "##" ? value : this.expand(value, { depth: depth + 1 });

      if (pastes && token.text === "__VA_ARGS__" && output.at(-1)?.text === ",") {
        // As in GCC, `, ## __VA_ARGS__` drops the comma when there are no arguments.
        if (piece.length === 0) output.pop();
      } else if (pastes && !leftIsEmpty && piece.length > 0) {
        piece = [...this.#paste(output.pop()!, piece[0]!, use), ...piece.slice(1)];
      } else if (piece.length > 0) {
        piece = piece.with(0, { ...piece[0]!, spaced: token.spaced });
      }
      leftIsEmpty = piece.length === 0 && (leftIsEmpty || !pastes);
      for (const made of piece) {
        const carried = (made.notes?.annotations.length ?? 0) + (made.notes?.warnings.length ?? 0);
        this.charge(made.text.length / CHARACTERS_PER_TOKEN + (value ? 1 : 0) + carried, use);
        output.push(made);
      }
    }
    if (output[0]) output[0] = { ...output[0], spaced: use.spaced };
    return output;
  }

  /** Text that is not one token, such as `a::` and `b`, stays several, as in the preprocessors that IDL tools use. */
  #paste(left: Token, right: Token, use: Token): Token[] {
    const [first, ...rest] = scanText(left.text + right.text, use);
    return first ? [{ ...first, spaced: left.spaced }, ...rest] : [];
  }
}

/**
 * Moves the comments around a macro's use to its expansion. If that is empty, annotations go to the token before
 * it, and documentation is returned for the token after it.
 */
function keepNotes(use: Token, closing: Notes | undefined, expansion: Token[], output: Token[]): Notes | undefined {
  if (expansion[0]) {
    expansion[0] = withNotes(expansion[0], use.notes);
    expansion.push(withNotes(expansion.pop()!, closing));
    return undefined;
  }
  const { notes } = withNotes(use, closing);
  if (notes && output.length > 0)
    output.push(withNotes(output.pop()!, { annotations: notes.annotations, warnings: notes.warnings }));
  return notes && { docBefore: notes.docBefore, annotations: [], warnings: [] };
}

function followsDefined(output: readonly Token[]): boolean {
  return output.at(output.at(-1)?.text === "(" ? -2 : -1)?.text === "defined";
}

function stringize(tokens: readonly Token[], { file, offset }: Token): Token {
  const escaped = tokens.map((token) =>
    token.kind === "string" || token.kind === "char" ? { ...token, text: token.text.replace(/["\\]/g, "\\$&") } : token,
  );
  return { kind: "string", text: `"${spell(escaped)}"`, file, offset, spaced: true, notes: undefined };
}
