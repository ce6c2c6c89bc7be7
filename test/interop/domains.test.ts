// Many participants on one host, in one domain and in two.
import { runs } from "../long.js";
import { describePeers, range, test, VENDORS } from "../peers/harness.js";

describePeers(VENDORS, "one host", () => {
  test("keeps two domains apart", async ({ network, expect }) => {
    const join = async (domainId: number) => {
      const peers = await Promise.all(VENDORS.map((vendor) => network.start(vendor, { domainId })));
      const writer = await peers[0].writer("Shared");
      const readers = await Promise.all(peers.map((peer) => peer.reader("Shared")));
      return { domainId, peers, writer, readers };
    };
    const domains = await Promise.all([join(0), join(1)]);
    await Promise.all(domains.map(({ writer }) => writer.command("waitForReaders", { count: 3 })));
    for (const { domainId, writer } of domains) await writer.write({ seq: 100 + domainId });
    await Promise.all(domains.map(({ writer }) => writer.command("waitForAcknowledgments")));
    for (const { domainId, peers, readers } of domains) {
      await Promise.all(readers.map((reader) => reader.waitFor("sample")));
      expect(readers.map(({ seqs }) => seqs)).toEqual(readers.map(() => [100 + domainId]));
      expect(peers[0].events("participants")).toMatchObject([{ count: 1 }, { count: 2 }]);
    }
  });

  const processes = runs(2, 25);
  test(`lets 100 participants in ${processes} processes find each other`, async ({ network, expect }) => {
    const natives = await Promise.all([network.start("cyclone"), network.start("fastdds")]);
    const readers = await Promise.all(natives.map((peer) => peer.reader("Crowd")));
    const crowds = await Promise.all(range(1, processes).map(() => network.launch("ddsgen")));
    const count = 100 / processes;
    await Promise.all(
      crowds.map((crowd, index) => crowd.command("crowd", { count, others: 101, seq: index * count + 1 })),
    );
    await Promise.all(natives.map((peer) => peer.waitFor("participants", { count: 101 })));
    for (const reader of readers) {
      await reader.waitForCount("sample", 100);
      expect(reader.seqs.sort((a, b) => a - b)).toEqual(range(1, 100));
    }
    await Promise.all(crowds.map((crowd) => crowd.exit()));
  });
});
