// Samples of many fragments, and the repair of those that are lost.
import { IS_LONG, runs } from "../long.js";
import { connect, describePeers, PAIRS, range, test, VENDORS, type Endpoint } from "../peers/harness.js";

async function transfer({ writer, reader }: { writer: Endpoint; reader: Endpoint }, count: number, size: number) {
  for (const seq of range(1, count)) {
    await writer.write({ seq, size });
    // Two are in flight at a time.
    if (seq > 1) await reader.waitFor("sample", { seq: seq - 1 });
  }
  await reader.waitFor("sample", { seq: count });
  await writer.command("waitForAcknowledgments");
  return reader.events("sample");
}

const intact = (count: number, size: number) => range(1, count).map((seq) => ({ seq, size, wrong: "" }));

describePeers([...VENDORS, "nftables"], "large samples", () => {
  for (const { from, to } of PAIRS) {
    for (const link of ["loopback", "a link of MTU 1500"]) {
      test.concurrent(`of 3 MB go from ${from} to ${to} at 5% loss on ${link}`, async ({ network, expect }) => {
        const hosts = link === "loopback" ? [network] : [await network.addHost(), await network.addHost()];
        const [a, b] = await Promise.all([hosts[0].start(from), hosts.at(-1)!.start(to)]);
        const pair = await connect(a, b, "Large", {}, { heartbeatPeriodMs: 100 });
        await Promise.all(hosts.map((host) => host.setLoss(5)));
        const count = runs(2, 20);
        expect(await transfer(pair, count, 3_000_000)).toMatchObject(intact(count, 3_000_000));
        expect([...a.events("warning"), ...b.events("warning")]).toEqual([]);
      });
    }
  }

  const mebibytes = IS_LONG ? 256 : 24;
  test(`of ${mebibytes} MiB go from ddsgen to ddsgen`, async ({ network, expect }) => {
    const [a, b] = await Promise.all([network.start("ddsgen"), network.start("ddsgen")]);
    const size = mebibytes << 20;
    expect(await transfer(await connect(a, b, "Huge"), 1, size)).toMatchObject(intact(1, size));
    expect([...a.events("warning"), ...b.events("warning")]).toEqual([]);
  });
});
