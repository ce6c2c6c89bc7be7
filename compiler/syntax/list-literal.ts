import { floatValue, integerValue, quotationEnd, unescape } from "../preprocess/literals.js";
import type { LiteralValue } from "./tree.js";

/** An item of a list, without its quotes. */
export interface ListItem {
  readonly text: string;
  readonly quote: string | undefined;
}

/** Splits `(1, 2)`, `("a",)` or `[x, 'y']` into its items. */
export function splitList(text: string): ListItem[] | undefined {
  if (!["()", "[]", "{}"].includes(text.charAt(0) + text.slice(-1))) return undefined;
  const items: ListItem[] = [];
  for (let rest = text.slice(1, -1).trim(); rest !== "";) {
    const quote = /^["']/.exec(rest)?.[0];
    const closing = quote ? quotationEnd(rest, 0) : 0;
    const comma = rest.indexOf(",", closing);
    const item = rest.slice(0, comma < 0 ? undefined : comma).trimEnd();
    if (item === "" || (quote && item.length !== closing + 1)) return undefined;
    items.push({ text: quote ? item.slice(1, -1) : item, quote });
    rest = comma < 0 ? "" : rest.slice(comma + 1).trimStart();
  }
  return items;
}

/** A number or boolean as Python writes it. Unlike in IDL, a leading zero does not make a number octal. */
export function pythonScalar(text: string): LiteralValue | undefined {
  if (/^(?:true|false)$/i.test(text)) return { kind: "boolean", value: text.length === 4 };
  const negative = text.startsWith("-");
  const digits = text.replace(/^[+-]/, "").replace(/(?<=\d)_(?=\d)/g, "");
  const integer = integerValue(digits.replace(/^0+(?=\d)/, "").replace(/^0o/i, "0"));
  if (integer !== undefined) return { kind: "integer", value: negative ? -integer : integer };
  const float = /^inf(?:inity)?$/i.test(digits) ? Infinity : /^nan$/i.test(digits) ? NaN : floatValue(digits);
  return float === undefined ? undefined : { kind: "float", value: negative ? -float : float };
}

/** Reads the Python tuple that ROS 2 puts in a string for the default of an array. */
export function readTuple(text: string): LiteralValue | undefined {
  const values = splitList(text.trim())?.map(({ text, quote }): LiteralValue | undefined =>
    quote ? { kind: "string", value: unescape(text) } : pythonScalar(text),
  );
  return values?.every((value) => value !== undefined) ? { kind: "list", value: values } : undefined;
}
