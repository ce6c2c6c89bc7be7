import { describePeers, test } from "../peers/harness.js";
import { application, COMMAND, finished, run } from "./ddsctl.js";

/** By topic: the writer's QoS, the reader's, and what must be said. */
const POLICIES = {
  reliability: [{ reliability: "best-effort" }, {}, 'Set reliability to "reliable" on the writer'],
  durability: [{}, { durability: "transient-local" }, 'Set durability to "transient-local" on the writer'],
  deadlineMs: [{ deadlineMs: 9000 }, { deadlineMs: 5000 }, "Set deadlineMs to 5000 or less on the writer"],
  latencyBudgetMs: [{ latencyBudgetMs: 500 }, {}, "or to 500 or more on the reader"],
  ownership: [{ ownership: "exclusive" }, {}, 'or to "exclusive" on the reader'],
  liveliness: [{}, { liveliness: "manual-by-topic" }, 'Set liveliness to "manual-by-topic"'],
  livelinessLeaseMs: [{}, { livelinessLeaseMs: 2000 }, "Set livelinessLeaseMs to 2000 or less"],
  representation: [{ representation: "xcdr2" }, {}, 'Set representation to "xcdr1" on the writer'],
};

describePeers(["cyclone", "fastdds"], "ddsctl why", () => {
  test.concurrent(
    "names each cause between a Cyclone DDS writer and a Fast DDS reader",
    async ({ network, expect }) => {
      const [cyclone, fast] = await Promise.all([network.start("cyclone"), network.start("fastdds")]);
      const writers = await Promise.all(
        Object.entries(POLICIES).map(async ([topic, [offered, requested]]) => {
          await fast.reader(topic, requested);
          return cyclone.writer(topic, offered);
        }),
      );
      await Promise.all([
        cyclone.writer("partition", { partition: "left" }),
        fast.reader("partition", { partition: "right" }),
        cyclone.writer("type"),
        fast.reader("type", {}, { type: "Named" }),
        cyclone.writer("cmd_vel"),
        fast.reader("rt/cmd_vel"),
        cyclone.writer("Temperature", {}, { type: "Keyless" }),
        fast.reader("Temprature", {}, { type: "Keyless" }),
        cyclone.writer("fine"),
        fast.reader("fine"),
        cyclone.writer("unread"),
      ]);
      const [all, text, fine, unread] = await Promise.all([
        run(network, "why", "--json"),
        run(network, "why", "reliability"),
        run(network, "why", "fine"),
        run(network, "why", "unread"),
      ]);
      const finding = (topicName, cause, message, policy?) =>
        expect.objectContaining({
          topicName,
          cause,
          ...(policy && { policy }),
          message: expect.stringContaining(message),
        });
      const expected = [
        ...Object.entries(POLICIES).map(([policy, [, , advice]]) => finding(policy, "qos", advice, policy)),
        finding("partition", "partition", 'the writer is in "left", but the reader is in "right"'),
        finding("type", "type", '"peer::Sample", but the reader\'s is "peer::Named"'),
        finding("cmd_vel", "topic-name", 'ROS 2 calls its topic "/cmd_vel" "rt/cmd_vel"'),
        finding("Temperature", "topic-name", '"Temprature"'),
      ];
      expect(all).toMatchObject({ code: 1, json: [{ ok: false, participants: expect.any(Number), matched: 1 }] });
      expect(all.json[0].findings).toEqual(expect.arrayContaining(expected));
      expect(all.json[0].findings).toHaveLength(expected.length);
      expect(text.out).toMatch(
        /^reliability\n {2}reliability: .*\n {4}writer \w{32}, Cyclone DDS .*\n {4}reader \w{32}, Fast DDS /,
      );
      expect(fine).toMatchObject({
        code: 0,
        out: expect.stringContaining("1 matching pair of a writer and a reader, and no mismatch"),
      });
      expect(unread).toMatchObject({ code: 1, out: expect.stringContaining('"unread" has no reader') });
      // Cyclone DDS agrees.
      expect(writers.flatMap((writer) => writer.events("matched"))).toEqual([]);
    },
  );

  test.concurrent("names a key or a member that differs", async ({ network, expect }) => {
    const cyclone = await network.start("cyclone");
    await Promise.all(["key", "member"].map((topic) => cyclone.writer(topic, {}, { type: "Named" })));
    const other = (topic: string, members: string) =>
      application(
        network,
        `const type = typeFromIdl("module peer { struct Named { ${members} }; };", "Named");
        (await createParticipant({ interfaces: ["lo"] })).createReader(type.topic("${topic}"))`,
      );
    await Promise.all([
      other("key", "unsigned long seq; string name;"),
      other("member", "double seq; @key string name;"),
    ]);
    expect((await run(network, "why", "--json")).json[0].findings).toMatchObject([
      { topicName: "key", cause: "key", message: expect.stringContaining("the writer's type has a key") },
      { topicName: "member", cause: "type", message: expect.stringContaining("seq") },
    ]);
  });

  test.concurrent("says what to check when nobody is in sight", async ({ network, expect }) => {
    await network.start("cyclone", { domainId: 7 });
    const result = await finished(
      network.spawn("ddsctl", [...COMMAND, "why", "--domain", "3"], { ROS_DOMAIN_ID: "7" }),
    );
    expect(result.code).toBe(1);
    expect(result.out).toMatch(
      /Nobody is in sight[^]*Domain: +3\nInterfaces: +lo \(127.0.0.1\)\nMulticast: +239.255.0.1:8150/,
    );
    expect(result.out).toMatch(/8160 for discovery, 8161 for data[^]*try --domain 7[^]*--peer[^]*firewall/);
  });
});

describePeers(["cyclone", "nftables"], "ddsctl why behind a firewall", () => {
  test("names a peer that is heard but does not hear", async ({ network, expect }) => {
    const [near, far] = [await network.addHost(), await network.addHost()];
    await far.setLoss(100);
    await far.start("cyclone", { leaseDurationMs: 1000 });
    const result = await finished(
      near.spawn("ddsctl", [...COMMAND.slice(0, 2), "why", "--interface", "eth0", "--wait", "1"]),
    );
    expect(result).toMatchObject({
      code: 1,
      out: expect.stringMatching(/Cyclone DDS.*announces itself but does not answer on 10\.77\.0\.2/),
    });
  });
});
