// User data goes to the group where readers ask for that, and is repaired when it is lost.
import { describePeers, PAIRS, range, test, VENDORS, type Network, type Vendor } from "../peers/harness.js";

const [count, burst, size] = [60, 12, 1000];

/** Counts what arrives for the user-data group of domain 0, and returns how to read the bytes so far. */
async function meterGroup(host: Network) {
  await host.shell(`nft 'table inet traffic { chain input { type filter hook input priority -1;
    ip daddr 239.255.0.1 udp dport 7401 counter; }; }'`);
  return async () => Number(/bytes (\d+)/.exec((await host.shell("nft list table inet traffic")).join())![1]);
}

/** Sends to a reader on each of two hosts, at 5% loss, and returns the bytes that came by multicast. */
async function stream(network: Network, from: Vendor, to: Vendor, multicast: boolean) {
  const [source, ...hosts] = [await network.addHost(), await network.addHost(), await network.addHost()];
  const groupBytes = await meterGroup(hosts[0]);
  // A writer uses the group once it has heard the reader's participant there, which is at once if it is the older.
  const writer = await (await source.start(from)).writer("Group", {}, { heartbeatPeriodMs: 100 });
  const readers = await Promise.all(hosts.map(async (host) => (await host.start(to)).reader("Group", { multicast })));
  await Promise.all([writer.matched(2), ...readers.map((reader) => reader.matched())]);
  if (from === "ddsgen") await writer.command("waitForReaders", { count: 2 });
  await Promise.all(hosts.map((host) => host.setLoss(5)));
  // In small bursts: a reader that falls behind is served alone.
  for (let last = burst; last <= count; last += burst) {
    await writer.write({ seq: last - burst + 1, count: burst, size });
    await Promise.all(readers.map((reader) => reader.waitFor("sample", { seq: last })));
  }
  return { seqs: readers.map(({ seqs }) => seqs), groupBytes: await groupBytes() };
}

describePeers([...VENDORS, "nftables"], "user data by multicast", () => {
  // Cyclone DDS readers listen to the group without being told to.
  for (const { from, to } of PAIRS) {
    test.concurrent(`goes from ${from} to two ${to} readers that ask for it`, async ({ network, expect }) => {
      const { seqs, groupBytes } = await stream(network, from, to, true);
      expect(seqs).toEqual([range(1, count), range(1, count)]);
      expect(groupBytes).toBeGreaterThan((count * size) / 2);
    });
  }

  for (const to of ["ddsgen", "fastdds"] as const) {
    test.concurrent(`is not sent to ${to} readers that do not ask`, async ({ network, expect }) => {
      expect(await stream(network, "ddsgen", to, false)).toEqual({
        seqs: [range(1, count), range(1, count)],
        groupBytes: 0,
      });
    });
  }
});
