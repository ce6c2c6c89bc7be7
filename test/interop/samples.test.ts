import type { Qos } from "ddsgen";
import { connect, describePeers, DIRECTIONS, NATIVE_VENDORS, range, test } from "../peers/harness.js";

const KEYS = 12;
const SIZE = 33;
const BATCH = 20;

const all200 = range(1, 200).map((seq) => ({ seq, key: 1 + (((seq - 1) % BATCH) % KEYS), size: SIZE, wrong: "" }));
const bySeq = <T extends { seq: number }>(samples: T[]) => samples.toSorted((a, b) => a.seq - b.seq);

for (const vendor of [...NATIVE_VENDORS, "one participant"] as const) {
  describePeers(vendor === "one participant" ? ["ddsgen"] : ["ddsgen", vendor], `there and back: ${vendor}`, () => {
    test.concurrent.for(["reliable", "best-effort"] as const)(
      "200 %s samples keep every member",
      async (reliability, { network, expect }) => {
        const ours = await network.start("ddsgen");
        const theirs = vendor === "one participant" ? ours : await network.start(vendor);
        const [there, back] = await Promise.all([
          connect(ours, theirs, "There", { reliability }, { hold: true }),
          connect(theirs, ours, "Back", { reliability }),
        ]);
        // In batches, so that best effort cannot overrun a socket's buffer on a busy machine.
        for (let seq = 1; seq <= 200; seq += BATCH) {
          await there.writer.write({ seq, count: BATCH, keys: KEYS, size: SIZE });
          await there.reader.command("take", { count: BATCH, echo: back.writer.name });
          await back.reader.waitForCount("sample", seq - 1 + BATCH);
        }
        // The native readers hand out what they hold instance by instance.
        expect(bySeq(there.reader.events("sample"))).toMatchObject(all200);
        expect(bySeq(back.reader.events("sample"))).toMatchObject(all200);
        expect(back.reader.seqs).toEqual(there.reader.seqs);
        await Promise.all([ours.exit(), theirs.exit()]);
        expect(ours.events("warning")).toEqual([]);
      },
    );
  });
}

for (const { from, to } of DIRECTIONS) {
  describePeers([from, to], `samples from ${from} to ${to}`, () => {
    test.concurrent("every type, size and timestamp arrives", async ({ network, expect }) => {
      const [a, b] = await Promise.all([network.start(from), network.start(to)]);
      for (const type of ["Sample", "Named", "Keyless", "Extensible"] as const) {
        const { writer, reader } = await connect(a, b, type, {}, { type });
        await writer.write({ seq: 7, key: 3, timestampNs: 1_700_000_000_123_456_789n });
        expect(await reader.waitFor("sample"), type).toMatchObject({
          seq: 7,
          key: type === "Keyless" ? 0 : 3,
          timestampNs: "1700000000123456789",
          wrong: "",
        });
      }

      const { writer, reader } = await connect(a, b, "Sizes", {}, { heartbeatPeriodMs: 50 });
      const sizes = [0, 1, 2, 3, 1300, 15_000, 65_400, 66_000, 3_000_000, 4];
      await Promise.all(sizes.map((size, seq) => writer.write({ seq, size })));
      expect(await reader.waitForCount("sample", sizes.length)).toMatchObject(
        sizes.map((size, seq) => ({ seq, size, wrong: "" })),
      );
      await writer.command("waitForAcknowledgments");
    });

    test.concurrent("each side's own defaults, and multicast, work together", async ({ network, expect }) => {
      const [a, b] = await Promise.all([network.start(from), network.start(to)]);
      for (const qos of [{}, { multicast: true }] satisfies Qos[]) {
        const { writer, reader } = await connect(a, b, `Topic${Object.keys(qos)}`, qos, { vendorDefaults: true });
        await writer.write();
        expect(await reader.waitFor("sample")).toMatchObject({ seq: 1, wrong: "" });
      }
    });
  });
}
