import { InvalidArgumentError } from "commander";
import type { ShapeType } from "./generated/index.js";

/** A reader's content filter. */
export type Filter = (shape: ShapeType) => boolean;

const COMPARISON = /^\s*(?:(x|y|shapesize)\s*([<=>]+)\s*(-?\d+)|(color)\s*([<=>]+)\s*'([^']*)')\s*$/;

/** For each operator, the signs of "member minus literal" that pass. */
const SIGNS: Record<string, number[]> = { "<": [-1], "<=": [-1, 0], "=": [0], "<>": [-1, 1], ">=": [0, 1], ">": [1] };

/** Turns one comparison of DDS's filter language into the predicate that ddsgen takes. */
export function parseFilter(expression: string): Filter {
  const [member, operator = "", text = ""] =
    COMPARISON.exec(expression)
      ?.slice(1)
      .filter((part) => part !== undefined) ?? [];
  const signs = SIGNS[operator];
  if (!signs) throw new InvalidArgumentError("Expected one comparison, such as x < 50 or color = 'RED'.");
  const literal = member === "color" ? text : Number(text);
  return (shape) => {
    const value = shape[member as "color" | "x" | "y" | "shapesize"];
    return signs.includes(Number(value > literal) - Number(value < literal));
  };
}
