// The harness and the native peers on their own, so that a failure in test/interop points at ddsgen.
import { connect, describePeers, range, test } from "./harness.js";

describePeers(["cyclone", "fastdds"], "Cyclone DDS and Fast DDS without ddsgen", () => {
  test.concurrent("agree on every member of a sample", async ({ network, expect }) => {
    const [cyclone, fast] = await Promise.all([network.start("cyclone"), network.start("fastdds")]);
    const qos = { durability: "transient-local", history: "keep-all" } as const;
    const out = await connect(cyclone, fast, "Out", qos, { hold: true });
    const back = await connect(fast, cyclone, "Back", qos, { heartbeatPeriodMs: 50 });
    await out.writer.write({ count: 60, keys: 12, size: 300 });
    await out.reader.command("take", { count: 60, echo: back.writer.name });
    await back.reader.waitForCount("sample", 60);
    for (const reader of [out.reader, back.reader]) {
      const samples = reader.events("sample").sort((a, b) => a.seq - b.seq);
      expect(samples).toMatchObject(range(1, 60).map((seq) => ({ seq, key: 1 + ((seq - 1) % 12), wrong: "" })));
    }
    await Promise.all([cyclone.exit(), fast.exit()]);
  });

  test.concurrent("find each other on two hosts without multicast", async ({ network, expect }) => {
    const [one, other] = await Promise.all([network.addHost(), network.addHost()]);
    const cyclone = await one.start("cyclone", { multicast: false, peers: [other.address] });
    const fast = await other.start("fastdds", { multicast: false, peers: [one.address] });
    await Promise.all([cyclone, fast].map((peer) => peer.waitFor("participants", { count: 1 })));
    await fast.exit();
    await cyclone.waitForLatest("participants", { count: 0 });
    await expect(cyclone.command("write", { name: "nobody" })).rejects.toThrow("Bad Parameter");
  });
});

describePeers(["cyclone", "nftables"], "a test's network", () => {
  test.concurrent("can be cut off and healed", async ({ network, expect }) => {
    const start = () => network.start("cyclone", { leaseDurationMs: 1000 });
    const [peer] = await Promise.all([start(), start()]);
    await peer.waitForLatest("participants", { count: 1 });
    await network.setLoss(100);
    await peer.waitForLatest("participants", { count: 0 });
    await network.setLoss(0);
    await peer.waitForLatest("participants", { count: 1 });
    await network.close();
    expect(await peer.program.exited).toEqual({ code: null, signal: "SIGKILL" });
  });
});
