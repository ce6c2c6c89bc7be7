// Code for the types that are one `DataView` access, and for runs of them that share a bounds check.
import { type Type, unaliased } from "../../runtime/schema/model.js";
import { scalarSize } from "../../runtime/schema/sizes.js";
import { numberKind, typedArrayOf } from "../../runtime/schema/values.js";
import { call } from "./literals.js";

export interface NumberCode {
  readonly size: number;
  /** A statement. */
  put(offset: string, value: string, at: string): string;
  /** An expression. */
  get(offset: string, at: string): string;
}

export function numberCode(declared: Type): NumberCode | undefined {
  const { kind } = unaliased(declared);
  const stored = kind === "boolean" || kind === "char" ? "uint8" : numberKind(declared);
  if (stored === undefined) return undefined;
  const size = scalarSize(declared)!;
  const accessor = typedArrayOf(stored).name.replace("Array", "");
  const order = (littleEndian: string): string | undefined => (size > 1 ? littleEndian : undefined);
  return {
    size,
    put(offset, value, at) {
      const checked = call(`$.${kind === "octet" ? "uint8" : kind}`, value, at);
      return `${call(`out.ordered.set${accessor}`, offset, checked, order("true"))};`;
    },
    get(offset, at) {
      const number = call(`input.view.get${accessor}`, offset, order("input.littleEndian"));
      if (kind === "boolean") return call("$.toBoolean", number, at);
      return kind === "char" ? call("String.fromCharCode", number) : number;
    },
  };
}

/** Neighbours whose offsets from the first are the same wherever it starts, in XCDR1 and XCDR2 alike. */
export interface Run<T> {
  readonly alignment: number;
  size: number;
  readonly items: { readonly item: T; readonly offset: number }[];
}

/** Splits a list into runs. An item without a size is a run of its own, with alignment 0. */
export function runsOf<T>(items: readonly T[], sizeOf: (item: T) => number | undefined): Run<T>[] {
  const runs: Run<T>[] = [];
  for (const item of items) {
    const size = sizeOf(item) ?? 0;
    const last = runs.at(-1);
    if (last && size > 0 && size <= last.alignment && last.size % size === 0) {
      last.items.push({ item, offset: last.size });
      last.size += size;
    } else {
      runs.push({ alignment: size, size, items: [{ item, offset: 0 }] });
    }
  }
  return runs;
}

export function plus(base: string, offset: number): string {
  return offset === 0 ? base : `${base} + ${offset}`;
}
