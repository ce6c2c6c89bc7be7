// Values and comments as source text. Nothing from the IDL gets out of its quotes or its comment.
import type { Literal, Type } from "../../runtime/schema/model.js";
import { scalarOf } from "../../runtime/schema/values.js";

/** Replaces control and format characters, and spaces other than U+0020. */
function replaceInvisible(text: string, replacement: (character: string) => string): string {
  // Most runs never need the second pattern, which takes a millisecond to compile.
  return /^[ -~]*$/.test(text) ? text : text.replace(/(?! )[\p{C}\p{Z}]/gu, replacement);
}

export function quote(text: string): string {
  const escape = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return replaceInvisible(JSON.stringify(text), (character) => character.split("").map(escape).join(""));
}

export function literal(value: Literal): string {
  if (typeof value === "object") return `[${value.map(literal).join(", ")}]`;
  if (typeof value === "string") return quote(value);
  if (typeof value === "bigint") return `${value}n`;
  return Object.is(value, -0) ? "-0" : String(value);
}

/** A literal of a scalar type as samples hold it. */
export function scalarLiteral(type: Type, value: Literal): string {
  return literal(scalarOf(type, value));
}

/** An object literal on one line, without the fields that have no text. */
export function objectLiteral(fields: Readonly<Record<string, string | undefined>>): string {
  const entries = Object.entries(fields).flatMap(([name, text]) => (text === undefined ? [] : [`${name}: ${text}`]));
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`;
}

/** A call, without the trailing arguments that have no text. */
export function call(callee: string, ...parts: readonly (string | number | undefined)[]): string {
  return `${callee}(${parts.filter((part) => part !== undefined).join(", ")})`;
}

export function indent(lines: readonly string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** The lines of a TSDoc comment, or none. Tools act on tags and directives in comments, so those are defused. */
export function docComment(...paragraphs: readonly (string | undefined)[]): string[] {
  const text = paragraphs.filter((paragraph) => paragraph?.trim()).join("\n\n");
  if (text === "") return [];
  const lines = text
    .trim()
    .replaceAll("*/", "*\\/")
    .replace(/@(?=internal|__|jsx|license|preserve|vite)/gi, "&#64;")
    .replaceAll("@", "\\@")
    .replace(/#(?=__|\s*source(Mapping)?URL)/g, "&#35;")
    .split(/\r\n|[\n\r\u2028\u2029]/)
    .map((line) => replaceInvisible(line, () => " ").trimEnd());
  return lines.length === 1 ? [`/** ${lines[0]} */`] : ["/**", ...lines.map((line) => ` * ${line}`.trimEnd()), " */"];
}
