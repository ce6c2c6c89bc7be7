import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { partitionsMatch } from "../../runtime/qos/partitions.js";
import { PARTITION_TABLE } from "./matching-table.js";

describe("partitions", () => {
  it.each(PARTITION_TABLE)("$a and $b", ({ a, b, standard, cyclone, fastdds }) => {
    for (const [one, other] of [
      [a, b],
      [b, a],
    ]) {
      expect(partitionsMatch(one, other)).toBe(standard);
      expect(partitionsMatch(one, other, "cyclone")).toBe(cyclone);
      expect(partitionsMatch(one, other, "fast-dds")).toBe(fastdds);
    }
  });

  it.each([
    ["[a-c]x", "bx", true],
    ["[a-c]x", "dx", false],
    ["[^a-c]x", "dx", true],
    ["[]a]", "]", true],
    ["[!]]", "]", false],
    ["[a-]", "-", true],
    ["bay[[:digit:]]", "bay7", true],
    ["bay[[:digit:]x]", "bayy", false],
    ["a[b", "a[b", true],
    ["a[*", "a[b", true],
    ["?", "😀", true],
    ["(a|b)+", "a", false],
    ["*a*b", "aabab", true],
    ["a**", "a", true],
  ])("%s against %s: %s", (pattern, name, expected) => {
    expect(partitionsMatch([pattern], [name])).toBe(expected);
  });

  it("agrees with a regular expression on short patterns", () => {
    const text = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 7 });
    fc.assert(
      fc.property(text("a", "b", "*", "?"), text("a", "b"), (pattern, name) => {
        const expression = new RegExp(`^${pattern.replaceAll("?", ".").replaceAll("*", ".*")}$`);
        expect(partitionsMatch([pattern], [name])).toBe(expression.test(name));
      }),
      { seed: 1, numRuns: 3000 },
    );
  });

  it("ends on the longest patterns that a peer can announce", () => {
    const name = "a".repeat(4000);
    for (const pattern of [`${"*a".repeat(30_000)}b`, `*${"a".repeat(2000)}b`, "[".repeat(65_000)]) {
      expect(partitionsMatch([pattern], [name])).toBe(false);
    }
  });
});
