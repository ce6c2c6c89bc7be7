// Wireshark's dissector as an independent judge of what we send.
import { connect, describePeers, test, type Network, type Peer } from "../peers/harness.js";

const FIELDS = ["_ws.col.Protocol", "_ws.col.Info", "_ws.malformed", "_ws.expert.message", "rtps.param.topicName"];

async function capture(network: Network) {
  // Wireshark takes some source ports for traceroute's or another protocol's, and none of these.
  await network.shell("echo 50000 53999 > /proc/sys/net/ipv4/ip_local_port_range");
  const command = ["tshark", "-l", "-n", "-i", "lo", "-f", "udp", "-B", "32", "-a", "duration:60", "-T", "fields"];
  const tshark = network.spawn("tshark", [...command, ...FIELDS.flatMap((field) => ["-e", field])], {
    HOME: network.folder,
    TMPDIR: network.folder,
  });
  await tshark.until("it captures", () => tshark.errorLines.some((line) => line.includes("Capture started")));
  return tshark;
}

async function exercise(network: Network, a: Peer, b: Peer) {
  // Every policy that has a parameter, and a history with holes, which a late joiner is told of by GAP.
  const qos = {
    durability: "transient-local",
    history: { depth: 1 },
    partition: ["one", "t*"],
    livelinessLeaseMs: 5000,
    liveliness: "manual-by-participant",
    userData: "user",
    multicast: true,
  } as const;
  const writer = await a.writer("Named", qos, { type: "Named" });
  await writer.write({ seq: 1, key: 1 });
  await writer.write({ seq: 2, key: 2, count: 3 });
  const reader = await b.reader("Named", qos, { type: "Named" });
  await reader.waitFor("sample", { seq: 4 });
  await writer.command("assertLiveliness");
  await writer.command("dispose", { key: 1 });
  await writer.command("unregister", { key: 2 });
  await reader.waitForCount("instance", 2);
  await writer.command("close");
  await reader.matched(0);

  const large = await connect(a, b, "Large");
  await large.writer.write({ seq: 1, count: 4, size: 1 });
  await network.setLoss(25);
  await large.writer.write({ seq: 5, size: 3_000_001 });
  await large.reader.waitFor("sample", { seq: 5 });
  await network.setLoss(0);
}

describePeers(["ddsgen", "tshark", "nftables"], "tshark", () => {
  test("dissects all our traffic and finds nothing malformed", async ({ network, expect }) => {
    const tshark = await capture(network);
    const [a, b] = await Promise.all([network.start("ddsgen"), network.start("ddsgen")]);
    await exercise(network, a, b);
    await a.exit();
    await tshark.until("the departure", () => tshark.lines.some((line) => line.includes("DATA(p[UD])")));
    await tshark.kill("SIGTERM");

    const packets = tshark.lines.map((line) => line.split("\t"));
    expect(packets.filter(([protocol, , malformed, remark]) => protocol !== "RTPS" || malformed || remark)).toEqual([]);
    const submessages = new Set(packets.flatMap(([, info]) => info.split(/, | -> /)));
    const discovery = ["DATA(p)", "DATA(w)", "DATA(r)", "DATA(m)", "DATA(w[UD])", "DATA(p[UD])"];
    const delivery = ["DATA", "DATA_FRAG", "HEARTBEAT", "ACKNACK", "NACK_FRAG", "GAP", "Named([_D])", "Named([U_])"];
    expect([...submessages]).toEqual(expect.arrayContaining([...discovery, ...delivery]));
    expect(packets.flatMap((fields) => fields[4].split(","))).toEqual(expect.arrayContaining(["Named", "Large"]));
  });
});
