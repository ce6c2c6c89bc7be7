const LEVELS = ["||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"];

/** How tightly each binary operator binds. IDL's are those of C, less comparisons and logic. */
export const PRECEDENCE: ReadonlyMap<string, number> = new Map(
  LEVELS.flatMap((operators, level) => operators.split(" ").map((operator) => [operator, level + 1] as const)),
);

/** Combines `a + b * c ...` in order of precedence, without recursion however long it is. */
export function foldByPrecedence<Value, Operator extends { readonly text: string }>(
  operands: readonly Value[],
  operators: readonly Operator[],
  apply: (left: Value, operator: Operator, right: Value) => Value,
): Value {
  const values: Value[] = [operands[0]!];
  const waiting: Operator[] = [];
  const reduceDownTo = (level: number): void => {
    while (waiting.length > 0 && PRECEDENCE.get(waiting.at(-1)!.text)! >= level) {
      const right = values.pop()!;
      values.push(apply(values.pop()!, waiting.pop()!, right));
    }
  };
  operators.forEach((operator, index) => {
    reduceDownTo(PRECEDENCE.get(operator.text)!);
    waiting.push(operator);
    values.push(operands[index + 1]!);
  });
  reduceDownTo(0);
  return values[0]!;
}

/** Exact integer arithmetic, or the reason why there is no result. */
export function integerOperation(left: bigint, operator: string, right: bigint): bigint | string {
  if ((operator === "/" || operator === "%") && right === 0n) return "division by zero";
  if ((operator === "<<" || operator === ">>") && (right < 0n || right > 63n)) {
    return `a shift must be by 0 to 63 bits, not ${right}`;
  }
  switch (operator) {
    case "|":
      return left | right;
    case "^":
      return left ^ right;
    case "&":
      return left & right;
    case "<<":
      return left << right;
    case ">>":
      return left >> right;
    case "+":
      return left + right;
    case "-":
      return left - right;
    case "*":
      return left * right;
    case "/":
      return left / right;
    default:
      return left % right;
  }
}
