// What a reader gets of the samples that were written before it existed.
import type { Qos } from "../../runtime/index.js";
import { runs } from "../long.js";
import { describePeers, PAIRS, range, test, VENDORS, type Endpoint } from "../peers/harness.js";

const DURABLE = { durability: "transient-local" } as const;

/** In order of arrival within each instance, which is all that the native readers keep. */
function seqsByKey(reader: Endpoint) {
  return reader
    .events("sample")
    .sort((a, b) => a.key - b.key)
    .map(({ seq }) => seq);
}

describePeers([...VENDORS, "nftables"], "a late joiner", () => {
  const odd = (first: number, last: number) => range(first, last).filter((seq) => seq % 2 === 1);
  const even = (first: number, last: number) => range(first, last).filter((seq) => seq % 2 === 0);

  for (const { from, to } of PAIRS) {
    test.concurrent(`gets the history of each instance first, ${from} to ${to}`, async ({ network, expect }) => {
      const [early, late] = await Promise.all([network.start(from), network.launch(to)]);
      const cases: { topic: string; history: Qos["history"]; first: number }[] = [
        { topic: "Five", history: { depth: 5 }, first: 11 },
        { topic: "All", history: "keep-all", first: 1 },
      ];
      const writers = await Promise.all(
        cases.map(({ topic, history }) => early.writer(topic, { ...DURABLE, history })),
      );
      await Promise.all(writers.map((writer) => writer.write({ count: 20, keys: 2 })));
      await late.join();
      for (const [index, { topic, first }] of cases.entries()) {
        const reader = await late.reader(topic, DURABLE, { hold: to === "ddsgen" });
        if (to === "ddsgen") {
          await Promise.all([reader.command("waitForHistoricalData"), reader.command("take")]);
          expect(reader.seqs).toEqual(range(first, 20));
        }
        await reader.waitFor("sample", { seq: 20 });
        await writers[index].write({ seq: 21, count: 2, keys: 2 });
        if (to === "ddsgen") await reader.command("take", { count: 2 });
        await Promise.all([21, 22].map((seq) => reader.waitFor("sample", { seq })));
        expect(seqsByKey(reader)).toEqual([...odd(first, 22), ...even(first, 22)]);
        expect(reader.events("sample").filter(({ wrong }) => wrong)).toEqual([]);
      }
      expect([...early.events("warning"), ...late.events("warning")]).toEqual([]);
    });

    test.concurrent(`gets none if volatile or best-effort, ${from} to ${to}`, async ({ network, expect }) => {
      const [early, late] = await Promise.all([network.start(from), network.launch(to)]);
      const cases: Record<string, Qos> = { Volatile: {}, BestEffort: { ...DURABLE, reliability: "best-effort" } };
      const writers: Record<string, Endpoint> = {};
      for (const topic in cases) {
        writers[topic] = await early.writer(topic, { ...DURABLE, history: "keep-all" });
        await writers[topic].write({ count: 20 });
      }
      await late.join();
      for (const [topic, qos] of Object.entries(cases)) {
        const reader = await late.reader(topic, qos);
        await Promise.all([writers[topic].matched(), reader.matched()]);
        await writers[topic].write({ seq: 21 });
        await reader.waitFor("sample", { seq: 21 });
        expect(reader.seqs).toEqual([21]);
        if (to === "ddsgen") expect(reader.events("sampleLost")).toEqual([]);
      }
    });
  }

  // The readers of one Cyclone DDS process share a stream, so what we tell the second can cost the first a sample.
  for (const vendor of VENDORS) {
    for (const first of ["volatile", "transient-local"] as const) {
      for (const second of ["volatile", "transient-local"] as const) {
        const title = `that is ${second} joins a ${first} reader in one ${vendor} process, at 20% loss`;
        test.concurrent(title, async ({ network, expect }) => {
          const [ours, theirs] = await Promise.all([network.start("ddsgen"), network.start(vendor)]);
          await Promise.all([ours, theirs].map((peer) => peer.waitFor("participants", { count: 1 })));
          for (const run of range(1, runs(1, 25))) {
            const topic = `Mixed${run}`;
            await network.setLoss(0);
            const writer = await ours.writer(topic, { ...DURABLE, durabilityHistory: { depth: 5 } });
            await writer.write({ count: 10 });
            await writer.command("waitForAcknowledgments");
            const older = await theirs.reader(topic, { durability: first });
            await writer.command("waitForReaders");
            await network.setLoss(20);

            // The stream goes on until the second reader has answered, so it joins while the first lacks samples.
            let last = 10;
            const writeMore = () => writer.write({ seq: (last += 5) - 4, count: 5, size: 20_000 });
            await writeMore();
            // Cyclone DDS never hands a new transient-local reader what its process already holds behind a hole.
            const needsCalm = vendor === "cyclone" && second !== "volatile";
            if (needsCalm) await writer.command("waitForAcknowledgments");
            const creation = theirs.reader(topic, { durability: second });
            if (needsCalm) await creation;
            const [newer] = await Promise.all([creation, writeMore()]);
            while (writer.events("matched").length < 2 && last < 500) await writeMore();
            await writer.command("waitForReaders", { count: 2 });
            const lastBeforeMatch = last;
            await writeMore();
            await Promise.all([older, newer].map((reader) => reader.waitFor("sample", { seq: last })));

            expect(older.seqs).toEqual(range(first === "volatile" ? 11 : 6, last));
            const [start] = newer.seqs;
            expect(newer.seqs).toEqual(range(start, last));
            expect(start).toBeGreaterThan(10);
            expect(start).toBeLessThanOrEqual(second === "volatile" ? lastBeforeMatch + 1 : lastBeforeMatch - 4);
            await Promise.all([writer, older, newer].map((endpoint) => endpoint.command("close")));
          }
        });
      }
    }
  }
});
