import { inspect, type InspectOptions } from "node:util";

/** The method by which `console.log` shows an object. */
export const SUMMARY: unique symbol = Symbol.for("nodejs.util.inspect.custom");

/** Shows an object whose state is private as if `fields` were its properties. */
export function summarize(owner: object, fields: object, options: object): string {
  return `${owner.constructor.name} ${inspect(fields, options as InspectOptions)}`;
}
