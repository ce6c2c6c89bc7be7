import { expect, it } from "vitest";
import { checkOptionNames, closestName } from "../../runtime/core/suggest.js";

const known = ["domainId", "interfaces", "peers", "leaseDurationMs", "name"];

it.each([
  ["domain_id", "domainId"],
  ["domain", "domainId"],
  ["interface", "interfaces"],
  ["peres", "peers"],
  ["leaseDuration", "leaseDurationMs"],
  ["transport", undefined],
  ["", undefined],
  ["name".repeat(10_000), undefined],
])("suggests the nearest name, case %#", (name, expected) => {
  expect(closestName(name, known)).toBe(expected);
});

it("refuses an unknown option, and prints its name as text", () => {
  expect(() => checkOptionNames("option", { name: 1, peers: 2 }, known)).not.toThrow();
  expect(() => checkOptionNames("option", { "peers\n": 1 }, known)).toThrow(
    'Unknown option "peers\\n". Did you mean "peers"?',
  );
});
