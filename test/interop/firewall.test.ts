// The rules that docs/networks.md gives, and what a program sees when the system refuses to send.
import { connect, describePeers, range, test, VENDORS } from "../peers/harness.js";

describePeers([...VENDORS, "nftables"], "a firewall", () => {
  test.concurrent("needs to admit only the participant's four ports", async ({ network, expect }) => {
    const [near, far] = [await network.addHost(), await network.addHost()];
    await near.shell(`nft 'table inet wall { chain input { type filter hook input priority 0;
      udp dport != { 7400, 7401, 7410, 7411 } drop; }; }'`);
    const [ours, ...others] = await Promise.all([near.start("ddsgen"), ...VENDORS.map((vendor) => far.start(vendor))]);
    const streams = await Promise.all(
      others.flatMap((other, index) => [connect(ours, other, `Out${index}`), connect(other, ours, `In${index}`)]),
    );
    for (const { writer, reader } of streams) {
      await writer.write();
      expect(await reader.waitFor("sample")).toMatchObject({ seq: 1, wrong: "" });
    }
  });

  test.concurrent("that refuses our datagrams causes a warning, and loses nothing", async ({ network, expect }) => {
    const [near, far] = [await network.addHost(), await network.addHost()];
    const [ours, theirs] = await Promise.all([near.start("ddsgen"), far.start("cyclone")]);
    const { writer, reader } = await connect(ours, theirs, "Out");
    await writer.command("waitForReaders");
    await near.shell(`nft 'table inet wall { chain output { type filter hook output priority 0;
      meta l4proto udp drop; }; }'`);
    await writer.write({ count: 5 });
    expect((await ours.waitFor("warning", { code: "DDS_SEND_FAILED" })).message).toContain("EPERM");
    await near.shell("nft delete table inet wall");
    await reader.waitFor("sample", { seq: 5 });
    expect(reader.seqs).toEqual(range(1, 5));
  });
});
