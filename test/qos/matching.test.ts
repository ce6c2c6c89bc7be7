import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { defaultQos } from "../../runtime/qos/defaults.js";
import { describeIncompatibility, incompatibilities } from "../../runtime/qos/matching.js";
import type { EndpointQos, Qos } from "../../runtime/qos/policies.js";
import { resolveQos } from "../../runtime/qos/resolve.js";
import { decodeEndpointData, encodeEndpointData } from "../../runtime/wire/endpoint-data.js";
import { VENDOR_DDSGEN } from "../../runtime/wire/vendors.js";
import { MATCHING_TABLE } from "./matching-table.js";

const reader = (qos: Qos) => resolveQos("reader", [qos], ["xcdr1", "xcdr2"]);

/** Any writer, also one that only another vendor can create. */
const writer = ({ presentation, ...qos }: Qos): EndpointQos => ({
  ...resolveQos("writer", [{ externalDurabilityService: true }, qos], ["xcdr1"]),
  presentation: { ...defaultQos().presentation, ...presentation },
});

function announced(kind: "writer" | "reader", qos: EndpointQos) {
  const names = { guid: "0".repeat(32), topicName: "t", typeName: "T" };
  const data = { ...names, qos, unicast: [], multicast: [], expectsInlineQos: false, typeInformation: undefined };
  return decodeEndpointData(kind, encodeEndpointData(kind, data), VENDOR_DDSGEN).qos;
}

describe("requested against offered", () => {
  it.each(MATCHING_TABLE)("$name", ({ policy, policyId, offered, requested, matches }) => {
    const expected = matches ? [] : [{ policy, policyId }];
    expect(incompatibilities(writer(offered), announced("reader", reader(requested)))).toMatchObject(expected);
    expect(incompatibilities(announced("writer", writer(offered)), reader(requested))).toMatchObject(expected);
  });

  it("finds equal durations compatible, whichever has been through the wire", () => {
    const durations = fc.oneof(
      fc.double({ min: 1e-6, max: 1e13, noNaN: true }),
      fc.integer({ min: 1 }).map((n) => n / 7),
    );
    fc.assert(
      fc.property(durations, (ms) => {
        const qos = { deadlineMs: ms, latencyBudgetMs: ms, livelinessLeaseMs: ms };
        expect(incompatibilities(writer(qos), announced("reader", reader(qos)))).toEqual([]);
        expect(incompatibilities(announced("writer", writer(qos)), reader(qos))).toEqual([]);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it("matches on any representation that a writer of ours can send", () => {
    const offered = resolveQos("writer", [], ["xcdr2", "xcdr1"]);
    expect(incompatibilities(offered, reader({ representation: "xcdr1" }))).toEqual([]);
  });

  it("names every policy at fault, with both values and both remedies", () => {
    const found = incompatibilities(
      writer({ reliability: "best-effort", livelinessLeaseMs: 500, representation: "xcdr2" }),
      reader({
        deadlineMs: 20,
        livelinessLeaseMs: 100,
        representation: "xcdr1",
        presentation: { orderedAccess: true },
      }),
    );
    expect(found.map(describeIncompatibility)).toEqual([
      "reliability: the writer offers best-effort, but the reader requests reliable. " +
        'Set reliability to "reliable" on the writer, or to "best-effort" on the reader.',
      "presentation: the writer offers { orderedAccess: false }, but the reader requests { orderedAccess: true }. " +
        "Set presentation to { orderedAccess: true } on the writer, or to { orderedAccess: false } on the reader.",
      "deadlineMs: the writer offers Infinity, but the reader requests 20 ms. " +
        "Set deadlineMs to 20 or less on the writer, or to Infinity on the reader.",
      "livelinessLeaseMs: the writer offers 500 ms, but the reader requests 100 ms. " +
        "Set livelinessLeaseMs to 100 or less on the writer, or to 500 or more on the reader.",
      "representation: the writer offers xcdr2, but the reader requests xcdr1. " +
        'Set representation to "xcdr1" on the writer, or add "xcdr2" to the reader\'s.',
    ]);
  });
});
