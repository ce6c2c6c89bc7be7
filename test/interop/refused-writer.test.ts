// Our reader refuses a writer that cannot see why, and so believes in the match.
import { application, noted } from "../ddsctl/ddsctl.js";
import { describePeers, range, test } from "../peers/harness.js";

describePeers(["cyclone", "fastdds"], "a refused writer goes on serving its other readers", () => {
  test.concurrent.for([
    // Cyclone DDS 0.10 is not told of a type with a wstring.
    ["cyclone", "type", "{}"],
    ["fastdds", "representation", '{ representation: "xcdr2" }'],
  ] as const)("%s, refused for its %s", async ([vendor, cause, qos], { network, expect }) => {
    const [from, to] = await Promise.all([network.start(vendor), network.start("cyclone")]);
    const refuser = await application(
      network,
      `const type = typeFromIdl("module peer { struct Sample { @key wstring id; }; };", "Sample");
      (await createParticipant({ interfaces: ["lo"] })).createReader(type.topic("Refused", ${qos}))`,
    );
    const reader = await to.reader("Refused");
    const writer = await from.writer("Refused", {}, { heartbeatPeriodMs: 50 });
    await Promise.all([writer.matched(2), reader.matched(), noted(refuser, `. ${cause}: `)]);
    await writer.write({ count: 600, size: 2000 });
    await writer.command("waitForAcknowledgments");
    await reader.waitFor("sample", { seq: 600 });
    expect(reader.seqs).toEqual(range(1, 600));
  });
});
