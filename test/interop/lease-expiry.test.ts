// One host hears nothing until it drops the other, which hears it throughout and keeps its state.
import { runs } from "../long.js";
import { connect, describePeers, PAIRS, range, test, VENDORS } from "../peers/harness.js";

describePeers([...VENDORS, "nftables"], "a lease that expires on one side", () => {
  for (const { from, to } of PAIRS) {
    for (const deaf of ["writer", "reader"]) {
      // A native reader keeps no record of what it had, so it takes a transient-local history a second time.
      const durability = to === "ddsgen" && deaf === "reader" ? "transient-local" : "volatile";
      test.concurrent(`recovers from ${from} to ${to} when it is the ${deaf}'s`, async ({ network, expect }) => {
        const hosts = [await network.addHost(), await network.addHost()];
        const options = { leaseDurationMs: 2000 };
        const peers = await Promise.all([hosts[0].start(from, options), hosts[1].start(to, options)]);
        const qos = { durability, history: "keep-all" } as const;
        const { writer, reader } = await connect(peers[0], peers[1], "Stream", qos, { heartbeatPeriodMs: 200 });
        const [deafHost, deafEndpoint] = deaf === "writer" ? [hosts[0], writer] : [hosts[1], reader];

        const expected: number[] = [];
        let last = 0;
        const writeThree = async (isOwed: boolean) => {
          await writer.write({ seq: last + 1, count: 3 });
          if (isOwed) expected.push(...range(last + 1, last + 3));
          last += 3;
        };
        await writeThree(true);
        for (let run = 0; run < runs(1, 10); run++) {
          await writer.command("waitForAcknowledgments");
          await deafHost.setLoss(100);
          await writeThree(true);
          await deafEndpoint.matched(0);
          // A volatile writer that has no reader owes nobody anything.
          await writeThree(deaf === "reader");
          await deafHost.setLoss(0);
          await Promise.all([writer.matched(), reader.matched()]);
          await writeThree(true);
          await reader.waitFor("sample", { seq: last });
        }
        expect(reader.seqs).toEqual(expected);
      });
    }
  }
});
