import { LIMITS } from "../diagnostics/limits.js";
import type { Reporter } from "../diagnostics/reporter.js";
import type { Site } from "../diagnostics/source-file.js";
import { integerValue, quotedValue } from "./literals.js";
import type { Macros } from "./macros.js";
import { foldByPrecedence, integerOperation, PRECEDENCE } from "./operators.js";
import type { Token } from "./token.js";

/** C99 6.10.1: every operand is an `intmax_t` or a `uintmax_t`. */
interface Integer {
  readonly value: bigint;
  readonly unsigned: boolean;
}

/** A number, or why there is none. A fault counts only if `&&`, `||` or `?:` does not pass over it. */
type Value = Integer | string;

/** Whether the file that an operand names is there. Nothing if it is not `"file"` or `<file>`. */
export type HasInclude = (operand: readonly Token[], at: Site) => boolean | undefined;

const BITS = 64;
const HAS_INCLUDE = "__has_include";

function integer(value: bigint | boolean, unsigned = false): Integer {
  return { value: unsigned ? BigInt.asUintN(BITS, BigInt(value)) : BigInt.asIntN(BITS, BigInt(value)), unsigned };
}

function isUnsigned(operand: Value): boolean {
  return typeof operand !== "string" && operand.unsigned;
}

const TESTS: Record<string, (left: bigint, right: bigint) => boolean> = {
  "==": (left, right) => left === right,
  "!=": (left, right) => left !== right,
  "<": (left, right) => left < right,
  ">": (left, right) => left > right,
  "<=": (left, right) => left <= right,
  ">=": (left, right) => left >= right,
  "&&": (_, right) => right !== 0n,
  "||": (_, right) => right !== 0n,
};

function apply(left: Value, { text }: Token, right: Value): Value {
  if (typeof left === "string") return left;
  if (text === "&&" && left.value === 0n) return integer(false);
  if (text === "||" && left.value !== 0n) return integer(true);
  if (typeof right === "string") return right;
  // One unsigned operand converts the other, but a shift has the type of what is shifted.
  const unsigned = left.unsigned || (right.unsigned && text !== "<<" && text !== ">>");
  const [first, second] = [integer(left.value, unsigned).value, integer(right.value, unsigned).value];
  const test = TESTS[text];
  if (test) return integer(test(first, second));
  const result = integerOperation(first, text, second);
  return typeof result === "string" ? result : integer(result, unsigned);
}

class Condition {
  /** The first thing that does not belong in an expression. */
  fault: { message: string; at: Site | undefined } | undefined;
  readonly #tokens: readonly Token[];
  #index = 0;

  constructor(tokens: readonly Token[]) {
    this.#tokens = tokens;
  }

  evaluate(): Value {
    const value = this.#conditional(0);
    return this.#index < this.#tokens.length ? this.#refuse("expected an operator") : value;
  }

  #conditional(depth: number): Value {
    const operands = [this.#operand(depth)];
    const operators: Token[] = [];
    while (PRECEDENCE.has(this.#tokens[this.#index]?.text ?? "")) {
      operators.push(this.#tokens[this.#index++]!);
      operands.push(this.#operand(depth));
    }
    const test = foldByPrecedence(operands, operators, apply);
    if (!this.#accept("?")) return test;
    const ifTrue = this.#conditional(depth + 1);
    const ifFalse = this.#accept(":") ? this.#conditional(depth + 1) : this.#refuse("expected ':'");
    if (typeof test === "string") return test;
    const chosen = test.value === 0n ? ifFalse : ifTrue;
    return typeof chosen === "string" ? chosen : integer(chosen.value, isUnsigned(ifTrue) || isUnsigned(ifFalse));
  }

  #operand(depth: number): Value {
    if (depth > LIMITS.nesting) return this.#refuse(`nesting deeper than ${LIMITS.nesting}`);
    if (this.#accept("(")) {
      const value = this.#conditional(depth + 1);
      return this.#accept(")") ? value : this.#refuse("expected ')'");
    }
    const sign = ["!", "~", "-", "+"].find((text) => this.#accept(text));
    if (sign) {
      const operand = this.#operand(depth + 1);
      if (typeof operand === "string" || sign === "+") return operand;
      const { value, unsigned } = operand;
      return sign === "!" ? integer(value === 0n) : integer(sign === "~" ? ~value : -value, unsigned);
    }
    const { kind, text = "" } = this.#tokens[this.#index] ?? {};
    if (text === HAS_INCLUDE) return this.#refuse(`expected ("file") or (<file>) after ${HAS_INCLUDE}`);
    const code = kind === "char" ? quotedValue(text)?.codePointAt(0) : undefined;
    const value = kind === "word" ? BigInt(text === "true") : (code ?? integerValue(text));
    if (value === undefined) return this.#refuse("expected an integer");
    if (value >= 2 ** BITS) return this.#refuse(`an integer of more than ${BITS} bits`);
    this.#index++;
    return integer(BigInt(value), kind === "number" && (/u/i.test(text) || value >= 2 ** (BITS - 1)));
  }

  #accept(text: string): boolean {
    if (this.#tokens[this.#index]?.text !== text) return false;
    this.#index++;
    return true;
  }

  #refuse(message: string): Value {
    this.fault ??= { message, at: this.#tokens[this.#index] };
    this.#index = this.#tokens.length;
    return message;
  }
}

/** C23 6.10.2: `__has_include` counts as a macro, so that a file can test for it. */
export function isDefined(name: string, macros: Macros): boolean {
  return name === HAS_INCLUDE || macros.has(name);
}

function truth(token: Token, holds: boolean): Token {
  return { ...token, kind: "number", text: holds ? "1" : "0" };
}

/** Replaces each `__has_include(...)` that names a file. */
function replaceHasInclude(tokens: readonly Token[], hasInclude: HasInclude): Token[] {
  const output: Token[] = [];
  let start: number | undefined;
  for (const token of tokens) {
    if (token.text === "(" && output.at(-1)?.text === HAS_INCLUDE) start = output.length - 1;
    output.push(token);
    if (token.text !== ")" || start === undefined) continue;
    const found = hasInclude(output.slice(start + 2, -1), output[start]!);
    if (found !== undefined) output.splice(start, Infinity, truth(output[start]!, found));
    start = undefined;
  }
  return output;
}

/** Replaces `defined X` and `defined(X)`. */
function replaceDefined(tokens: readonly Token[], macros: Macros): Token[] {
  const output: Token[] = [];
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index]!;
    const parenthesized = tokens[index + 1]?.text === "(" && tokens[index + 3]?.text === ")";
    const name = tokens[index + (parenthesized ? 2 : 1)];
    if (token.text !== "defined") {
      output.push(token);
    } else if (name?.kind === "word") {
      output.push(truth(token, isDefined(name.text, macros)));
      index += parenthesized ? 3 : 1;
    } else {
      output.push({ ...token, kind: "other" });
    }
  }
  return output;
}

/** Whether the expression of an `#if` or `#elif` holds. A faulty one is reported, and does not. */
export function conditionHolds(
  tokens: readonly Token[],
  at: Site,
  macros: Macros,
  hasInclude: HasInclude,
  reporter: Reporter,
): boolean {
  // A file's name that is written out is not expanded, but a macro may give one.
  const expanded = macros.expand(replaceHasInclude(tokens, hasInclude), { inCondition: true });
  const condition = new Condition(replaceDefined(replaceHasInclude(expanded, hasInclude), macros));
  const result = condition.evaluate();
  const { fault } = condition;
  if (!fault && typeof result !== "string") return result.value !== 0n;
  reporter.error("bad-condition", `${fault?.message ?? (result as string)} in this condition`, fault?.at ?? at);
  return false;
}
