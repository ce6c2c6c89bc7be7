import { fnmatch, parsePattern, type Pattern } from "./fnmatch.js";

/**
 * Whose reading of patterns applies. Each side of a match decides alone, and a side that believes in a match which
 * the other denies waits for ever. No one rule agrees with every vendor, so the peer's own is used.
 */
export type PartitionDialect = "standard" | "cyclone" | "fast-dds";

/**
 * Whether two endpoints share a partition (DDS 1.4, 2.2.3.13). An empty list is the partition named `""`.
 * A pattern matches names, and never another pattern.
 *
 * Cyclone DDS knows only `*` and `?`. Fast DDS matches a pattern against another's text, and never against an
 * empty list.
 */
export function partitionsMatch(
  a: readonly string[],
  b: readonly string[],
  dialect: PartitionDialect = "standard",
): boolean {
  const hasDefault = (names: readonly string[]): boolean => names.length === 0 || names.includes("");
  if (hasDefault(a) && hasDefault(b)) return true;
  const parse = (names: readonly string[]): Pattern[] =>
    (names.length === 0 && dialect !== "fast-dds" ? [""] : names).map((name) =>
      parsePattern(name, dialect !== "cyclone"),
    );
  const covers = (pattern: Pattern, name: Pattern): boolean =>
    (!name.hasWildcard || dialect === "fast-dds") && fnmatch(pattern, name);
  const others = parse(b);
  return parse(a).some((one) => others.some((other) => covers(one, other) || covers(other, one)));
}
