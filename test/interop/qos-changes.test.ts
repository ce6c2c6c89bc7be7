// Matching follows setQos, though Cyclone DDS ignores a changed partition or deadline in an announcement.
import type { Qos } from "ddsgen";
import {
  connect,
  describePeers,
  DIRECTIONS,
  test,
  type Endpoint,
  type Network,
  type Vendor,
} from "../peers/harness.js";

/** Our endpoint, and a way to make its counterparts in one native peer. */
async function setUp(network: Network, from: Vendor, to: Vendor, qos: Qos) {
  const [a, b] = await Promise.all([network.start(from), network.start(to)]);
  const weWrite = from === "ddsgen";
  const ours = await (weWrite ? a.writer("Changing", qos) : b.reader("Changing", qos));
  const addTheirs = (theirs: Qos) => (weWrite ? b.reader("Changing", theirs) : a.writer("Changing", theirs));
  const exchange = async (theirs: Endpoint, seq: number) => {
    const [writer, reader] = weWrite ? [ours, theirs] : [theirs, ours];
    await Promise.all([writer.matched(), reader.matched()]);
    await writer.write({ seq });
    await reader.waitFor("sample", { seq });
    return reader.seqs;
  };
  return { ours, addTheirs, exchange, weWrite };
}

for (const { from, to } of DIRECTIONS) {
  describePeers([from, to], `a change of our QoS, from ${from} to ${to}`, () => {
    test.concurrent("moves the match to another partition and back", async ({ network, expect }) => {
      const { ours, addTheirs, exchange, weWrite } = await setUp(network, from, to, { partition: "one" });
      const [one, two] = await Promise.all([addTheirs({ partition: "one" }), addTheirs({ partition: "two" })]);
      await exchange(one, 1);
      await ours.setQos({ partition: "two" });
      await one.matched(0);
      await exchange(two, 2);
      await ours.setQos({ partition: "one" });
      await two.matched(0);
      expect(await exchange(one, 3)).toEqual(weWrite ? [1, 3] : [1, 2, 3]);
      expect(ours.peer.events("warning")).toEqual([]);
    });

    test.concurrent("holds for an endpoint that the peer creates afterwards", async ({ network, expect }) => {
      const { ours, addTheirs, exchange } = await setUp(network, from, to, { partition: "one" });
      const first = await addTheirs({ partition: "one" });
      await exchange(first, 1);
      await first.command("close");
      await ours.matched(0);
      await ours.setQos({ partition: "two" });
      expect(await exchange(await addTheirs({ partition: "two" }), 2)).toContain(2);
    });

    test.concurrent(
      "mends an incompatible deadline, and leaves a match that it does not touch",
      async ({ network, expect }) => {
        const before = from === "ddsgen" ? 90_000 : 30_000;
        const { ours, addTheirs, exchange } = await setUp(network, from, to, { deadlineMs: before });
        const theirs = await addTheirs({ deadlineMs: 60_000 });
        await theirs.waitFor("incompatible", { policyId: 4 });
        await ours.setQos({ deadlineMs: 60_000 });
        await exchange(theirs, 1);
        await ours.setQos({ deadlineMs: 120_000 - before, userData: "changed" });
        await theirs.peer.waitFor("endpoint", { userData: "changed" });
        expect(await exchange(theirs, 2)).toEqual([1, 2]);
        expect(theirs.events("matched").filter(({ count }) => count === 0)).toEqual([]);
      },
    );
  });
}

describePeers(["ddsgen", "cyclone"], "a change that Cyclone DDS cannot follow without harm to another match", () => {
  test("is a warning, and takes effect once that match has ended", async ({ network, expect }) => {
    const { ours, addTheirs, exchange } = await setUp(network, "ddsgen", "cyclone", { partition: "one" });
    const [one, two] = await Promise.all([addTheirs({ partition: "one" }), addTheirs({ partition: "two" })]);
    await exchange(one, 1);
    await ours.setQos({ partition: ["one", "two"] });
    await ours.peer.waitFor("warning", { code: "DDS_QOS_CHANGE_IGNORED" });
    await ours.write({ seq: 2 });
    await one.waitFor("sample", { seq: 2 });
    await one.command("close");
    expect(await exchange(two, 3)).toContain(3);
  });
});

// Cyclone DDS 0.10.2 refuses to change its own partitions.
describePeers(["ddsgen", "fastdds"], "a change of partition in Fast DDS", () => {
  test("ends our match and makes it again", async ({ network, expect }) => {
    const [theirs, ours] = await Promise.all([network.start("fastdds"), network.start("ddsgen")]);
    const { writer, reader } = await connect(theirs, ours, "Moving", { partition: "one" });
    await writer.setQos({ partition: "two" });
    await reader.matched(0);
    await writer.setQos({ partition: "o*" });
    await Promise.all([writer.matched(), reader.matched()]);
    await writer.write();
    expect(await reader.waitFor("sample")).toMatchObject({ seq: 1 });
  });
});
