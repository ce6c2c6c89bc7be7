// Every offered and requested pair of each policy. The verdicts are written out from DDS 1.4, 2.2.3, not computed.
import type { Qos } from "../../runtime/qos/policies.js";

export interface MatchingCase {
  /** Such as "reliability: best-effort to reliable". */
  name: string;
  policy: keyof Qos;
  policyId: number;
  offered: Qos;
  requested: Qos;
  matches: boolean;
}

/** A row is what the writer offers, a column what the reader requests, and "x" a match. */
function grid<Policy extends keyof Qos>(
  policy: Policy,
  policyId: number,
  rows: [value: Qos[Policy], verdicts: string][],
  columns = rows.map(([value]) => value),
): MatchingCase[] {
  const label = (value: unknown) => (typeof value === "object" ? Object.values(value!).join("/") : String(value));
  return rows.flatMap(([offered, verdicts]) =>
    columns.map((requested, column) => ({
      name: `${policy}: ${label(offered)} to ${label(requested)}`,
      policy,
      policyId,
      offered: { [policy]: offered },
      requested: { [policy]: requested },
      matches: verdicts[column] === "x",
    })),
  );
}

const access = (coherentAccess: boolean, orderedAccess: boolean) => ({ coherentAccess, orderedAccess });

export const MATCHING_TABLE: readonly MatchingCase[] = [
  ...grid("reliability", 11, [
    ["best-effort", "x."],
    ["reliable", "xx"],
  ]),
  ...grid("durability", 2, [
    ["volatile", "x..."],
    ["transient-local", "xx.."],
    ["transient", "xxx."],
    ["persistent", "xxxx"],
  ]),
  // The first two are a nanosecond apart, and neither is a whole number of the wire's fractions.
  ...grid("deadlineMs", 4, [
    [60_000.1, "xxx"],
    [60_000.100001, ".xx"],
    [Infinity, "..x"],
  ]),
  ...grid("latencyBudgetMs", 5, [
    [0, "xxx"],
    [100 / 3, ".xx"],
    [Infinity, "..x"],
  ]),
  ...grid("liveliness", 8, [
    ["automatic", "x.."],
    ["manual-by-participant", "xx."],
    ["manual-by-topic", "xxx"],
  ]),
  ...grid("livelinessLeaseMs", 8, [
    [30_100, "xxx"],
    [30_200, ".xx"],
    [Infinity, "..x"],
  ]),
  ...grid("ownership", 6, [
    ["shared", "x."],
    ["exclusive", ".x"],
  ]),
  ...grid("destinationOrder", 12, [
    ["by-reception-timestamp", "x."],
    ["by-source-timestamp", "xx"],
  ]),
  ...grid("presentation", 3, [
    [{ accessScope: "instance" }, "x.."],
    [{ accessScope: "topic" }, "xx."],
    [{ accessScope: "group" }, "xxx"],
  ]),
  ...grid("presentation", 3, [
    [access(false, false), "x..."],
    [access(true, false), "xx.."],
    [access(false, true), "x.x."],
    [access(true, true), "xxxx"],
  ]),
  ...grid(
    "representation",
    23,
    [
      [["xcdr1"], "x.x"],
      [["xcdr2"], ".xx"],
      [["xcdr2", "xcdr1"], ".xx"],
    ],
    [["xcdr1"], ["xcdr2"], ["xcdr1", "xcdr2"]],
  ),
];

export interface PartitionCase {
  a: string[];
  b: string[];
  /** By the specification. */
  standard: boolean;
  cyclone: boolean;
  fastdds: boolean;
}

function partitions(a: string[], b: string[], verdicts: string): PartitionCase {
  const [standard, cyclone, fastdds] = [...verdicts].map((verdict) => verdict === "x");
  return { a, b, standard, cyclone, fastdds };
}

/** The verdicts are the specification's, Cyclone DDS's and Fast DDS's. Each holds in both directions. */
export const PARTITION_TABLE: readonly PartitionCase[] = [
  partitions([], [], "xxx"),
  partitions([], ["", "a"], "xxx"),
  partitions([], ["a"], "..."),
  partitions(["a"], ["a"], "xxx"),
  partitions(["a"], ["A"], "..."),
  partitions(["a", "b"], ["c", "b"], "xxx"),
  partitions(["a", "b"], ["c", "d"], "..."),
  partitions(["abc"], ["a*"], "xxx"),
  partitions(["abc"], ["a?c"], "xxx"),
  partitions(["abc"], ["a?"], "..."),
  partitions(["hall/1/door"], ["hall*door"], "xxx"),
  partitions(["abc"], ["a.c"], "..."),
  partitions(["a\\b"], ["a\\b"], "xxx"),
  partitions([], ["*"], "xx."),
  partitions([], ["*", ""], "xxx"),
  partitions(["a*"], ["a*"], "..x"),
  partitions(["a*"], ["*"], "..x"),
  partitions(["a*"], ["*b"], "..."),
  partitions(["abc"], ["a[bc]c"], "x.x"),
  partitions(["abc"], ["a[!b]c"], "..."),
  partitions(["a[bc]c"], ["a[bc]c"], ".x."),
];
