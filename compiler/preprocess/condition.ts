import { LIMITS } from "../diagnostics/limits.js";
import type { Reporter } from "../diagnostics/reporter.js";
import type { Site } from "../diagnostics/source-file.js";
import { integerValue, quotedValue } from "./literals.js";
import type { Macros } from "./macros.js";
import { foldByPrecedence, integerOperation, PRECEDENCE } from "./operators.js";
import type { Token } from "./token.js";

/** A number, or why there is none. A fault counts only if `&&`, `||` or `?:` does not pass over it. */
type Value = bigint | string;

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
  if (text === "&&" && left === 0n) return 0n;
  if (text === "||" && left !== 0n) return 1n;
  if (typeof right === "string") return right;
  const test = TESTS[text];
  const result = test ? BigInt(test(left, right)) : integerOperation(left, text, right);
  // One bit more than C has, so that signed and unsigned values both fit.
  return typeof result === "string" ? result : BigInt.asIntN(65, result);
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
    const value = foldByPrecedence(operands, operators, apply);
    if (!this.#accept("?")) return value;
    const ifTrue = this.#conditional(depth + 1);
    const ifFalse = this.#accept(":") ? this.#conditional(depth + 1) : this.#refuse("expected ':'");
    if (typeof value === "string") return value;
    return value === 0n ? ifFalse : ifTrue;
  }

  #operand(depth: number): Value {
    if (depth > LIMITS.nesting) return this.#refuse(`nesting deeper than ${LIMITS.nesting}`);
    if (this.#accept("(")) {
      const value = this.#conditional(depth + 1);
      return this.#accept(")") ? value : this.#refuse("expected ')'");
    }
    const sign = ["!", "~", "-", "+"].find((text) => this.#accept(text));
    if (sign) {
      const value = this.#operand(depth + 1);
      if (typeof value === "string" || sign === "+") return value;
      return sign === "!" ? BigInt(value === 0n) : -value - (sign === "~" ? 1n : 0n);
    }
    const { kind, text = "" } = this.#tokens[this.#index] ?? {};
    const code = kind === "char" ? quotedValue(text)?.codePointAt(0) : undefined;
    const value = kind === "word" ? BigInt(text === "true") : (code ?? integerValue(text));
    if (value === undefined) return this.#refuse("expected an integer");
    this.#index++;
    return BigInt(value);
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
      output.push({ ...token, kind: "number", text: macros.has(name.text) ? "1" : "0" });
      index += parenthesized ? 3 : 1;
    } else {
      output.push({ ...token, kind: "other" });
    }
  }
  return output;
}

/** Whether the expression of an `#if` or `#elif` holds. A faulty one is reported, and does not. */
export function conditionHolds(tokens: readonly Token[], at: Site, macros: Macros, reporter: Reporter): boolean {
  const condition = new Condition(replaceDefined(macros.expand(tokens, { inCondition: true }), macros));
  const value = condition.evaluate();
  const { fault } = condition;
  if (!fault && typeof value === "bigint") return value !== 0n;
  reporter.error("bad-condition", `${fault?.message ?? value} in this condition`, fault?.at ?? at);
  return false;
}
