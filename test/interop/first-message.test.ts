// The first sample arrives without a sleep before it, and volatile still means volatile.
import { setTimeout as sleep } from "node:timers/promises";
import { runs } from "../long.js";
import { describePeers, range, test, VENDORS, type Network } from "../peers/harness.js";

/** A whole program, with no pause between its steps: it joins, writes one sample and ends. */
async function writeOnce(network: Network, seq: number, waitsForReader: boolean) {
  const peer = await network.launch("ddsgen");
  const name = "once";
  await Promise.all([
    peer.join(),
    peer.command("writer", { name, topic: "First", type: "Sample" }),
    waitsForReader && peer.command("waitForReaders", { name }),
    peer.command("write", { name, seq }),
    peer.exit(),
  ]);
  return peer.events("warning");
}

describePeers([...VENDORS, "nftables"], "the first message", () => {
  for (const vendor of VENDORS) {
    test.concurrent(`reaches ${vendor} from a program that writes and ends at once`, async ({ network, expect }) => {
      const reader = await (await network.start(vendor)).reader("First");
      const seqs = range(1, runs(3, 100));
      for (const seq of seqs) expect(await writeOnce(network, seq, false)).toEqual([]);
      await reader.waitFor("sample", { seq: seqs.length });
      expect(reader.seqs).toEqual(seqs);
    });

    test.concurrent(`reaches ${vendor} at 20% loss after waitForReaders`, async ({ network, expect }) => {
      const reader = await (await network.start(vendor)).reader("First");
      await network.setLoss(20);
      const seqs = range(1, runs(2, 100));
      for (const seq of seqs) await writeOnce(network, seq, true);
      await reader.waitFor("sample", { seq: seqs.length });
      expect(reader.seqs).toEqual(seqs);
    });

    test.concurrent(`reaches ${vendor} from a new writer on a running participant`, async ({ network, expect }) => {
      const [ours, theirs] = await Promise.all([network.start("ddsgen"), network.start(vendor)]);
      const reader = await theirs.reader("First");
      await ours.waitFor("endpoint", { topic: "First" });
      const seqs = range(1, runs(8, 100));
      for (const seq of seqs) {
        const name = `writer-${seq}`;
        await Promise.all([
          ours.command("writer", { name, topic: "First", type: "Sample" }),
          ours.command("write", { name, seq }),
          ours.command("close", { name }),
        ]);
      }
      await reader.waitFor("sample", { seq: seqs.length });
      expect(reader.seqs).toEqual(seqs);
      expect(ours.events("warning")).toEqual([]);
    });

    test.concurrent(`does not reach ${vendor} that starts a second later`, async ({ network, expect }) => {
      const [ours, theirs] = await Promise.all([network.start("ddsgen"), network.launch(vendor)]);
      const writer = await ours.writer("First");
      await writer.write({ seq: 1 });
      await sleep(1000);
      await theirs.join();
      const reader = await theirs.reader("First");
      await writer.command("waitForReaders");
      await writer.write({ seq: 2 });
      await reader.waitFor("sample", { seq: 2 });
      expect(reader.seqs).toEqual([2]);
    });
  }

  for (const vendor of ["cyclone", "fastdds"] as const) {
    for (const durability of ["volatile", "transient-local"] as const) {
      for (const loss of [0, 20]) {
        const title = `comes from a ${durability} ${vendor} writer that has matched, at ${loss}% loss`;
        test.concurrent(title, async ({ network, expect }) => {
          const [ours, theirs] = await Promise.all([network.start("ddsgen"), network.launch(vendor)]);
          const reader = await ours.reader("First");
          await network.setLoss(loss);
          const count = runs(loss ? 1 : 3, 100);
          for (let run = 0; run < count; run++) {
            // A short lease makes both vendors repeat a lost announcement sooner.
            await theirs.join({ leaseDurationMs: 5000 });
            const writer = await theirs.writer(
              "First",
              { durability, history: "keep-all" },
              { heartbeatPeriodMs: 200 },
            );
            await writer.matched();
            await writer.write({ seq: run * 3 + 1, count: 3 });
            await writer.command("waitForAcknowledgments");
            await theirs.leave();
          }
          await reader.waitFor("sample", { seq: count * 3 });
          expect(reader.seqs).toEqual(range(1, count * 3));
        });
      }
    }
  }
});
