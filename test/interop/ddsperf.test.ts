// Cyclone DDS's own tool, unchanged, as the other side.
import { describePeers, range, test, type Network } from "../peers/harness.js";

const TOPIC = "DDSPerfRDataKS";
const type = "KeyedSeq";
/** ddsperf counts the sequence number, the key and the baggage's length in a sample's size. */
const OVERHEAD_BYTES = 12;

function ddsperf(network: Network, ...args: string[]) {
  const CYCLONEDDS_URI = '<General><Interfaces><NetworkInterface name="lo" multicast="true"/></Interfaces></General>';
  return network.spawn("ddsperf", ["ddsperf", "-D", "60", ...args], { CYCLONEDDS_URI });
}

describePeers(["ddsgen", "ddsperf"], "ddsperf", () => {
  test.concurrent("pub is received without a gap", async ({ network, expect }) => {
    const peer = await network.start("ddsgen");
    const reader = await peer.reader(TOPIC, {}, { type });
    ddsperf(network, "pub", "1000Hz", "size", "100");
    const samples = (await reader.waitForCount("sample", 500)).slice(0, 500);
    const first = samples[0].seq;
    expect(samples).toMatchObject(
      range(first, first + 499).map((seq) => ({ seq, size: 100 - OVERHEAD_BYTES, wrong: "" })),
    );
  });

  test.concurrent("sub counts 20,000 samples, none lost", async ({ network, expect }) => {
    const subscriber = ddsperf(network, "sub");
    const peer = await network.start("ddsgen");
    const writer = await peer.writer(TOPIC, {}, { type });
    await writer.command("waitForReaders");
    await writer.write({ seq: 0, key: 0, count: 20_000, size: 100 - OVERHEAD_BYTES });
    await writer.command("waitForAcknowledgments");
    const report = await subscriber.until("its count", () =>
      subscriber.lines.find((line) => line.includes("total 20000 ")),
    );
    expect(report).toContain("size 100 total 20000 lost 0 ");
  });
});
