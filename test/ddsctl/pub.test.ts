import { describePeers, test } from "../peers/harness.js";
import { finished, noted, PEER_IDL, run, script, start } from "./ddsctl.js";

const KEYLESS = { type: "Keyless" } as const;

describePeers(["cyclone", "fastdds"], "ddsctl pub", () => {
  test.concurrent("reaches, once each, readers that ask for much", async ({ network, expect }) => {
    const [cyclone, fast] = await Promise.all([network.start("cyclone"), network.start("fastdds")]);
    const readers = await Promise.all([
      cyclone.reader("Picky", { durability: "transient-local", deadlineMs: 30_000, partition: "a?c" }, KEYLESS),
      cyclone.reader(
        "Picky",
        { ownership: "exclusive", representation: "xcdr2", destinationOrder: "by-source-timestamp" },
        KEYLESS,
      ),
      fast.reader("Picky", { liveliness: "manual-by-topic", livelinessLeaseMs: 20_000 }, KEYLESS),
      fast.reader("Picky", { reliability: "best-effort", partition: "z" }, KEYLESS),
    ]);
    const result = await run(network, "pub", "Picky", '[{"seq":1},{"seq":2}]');
    expect(result).toMatchObject({ code: 0, err: "", out: 'Wrote 2 samples of "Picky" for 4 readers.' });
    await Promise.all(readers.map((reader) => reader.waitFor("sample", { seq: 2 })));
    expect(readers.map(({ seqs }) => seqs)).toEqual(Array(4).fill([1, 2]));
  });

  test.concurrent("takes what sub prints, member for member", async ({ network, expect }) => {
    const [cyclone, fast] = await Promise.all([network.start("cyclone"), network.start("fastdds")]);
    await (
      await cyclone.writer("From", { durability: "transient-local", durabilityHistory: "keep-all" })
    ).write({ count: 5, size: 300 });
    const reader = await fast.reader("To");
    const result = await finished(
      script(network, 'ddsctl sub From -n 5 --json | ddsctl pub To --json --idl "$1"', PEER_IDL),
    );
    expect(result).toMatchObject({ code: 0, json: [{ samples: 5, readers: 1 }] });
    expect(await reader.waitForCount("sample", 5)).toMatchObject([1, 2, 3, 4, 5].map((seq) => ({ seq, wrong: "" })));
  });

  test.concurrent(
    "writes nothing of an argument that is wrong; fills in and disposes on request",
    async ({ network, expect }) => {
      const reader = await (await network.start("cyclone")).reader("Keys", {}, { type: "Extensible" });
      const refusals = await Promise.all([
        run(network, "pub", "Keys", '{"id":1,"seq":1} {"id":1,"seq":-1}'),
        run(network, "pub", "Keys", '{"id":1}'),
        run(network, "pub", "Keys", '{"seq":1}', "--dispose"),
        run(network, "pub", "Keys", '{"id":1,"seq":1}', "--qos", '{"reliability":"best-effort"}'),
      ]);
      expect(refusals).toMatchObject(
        [
          "seq must be an integer from 0",
          "seq is missing. --fill",
          "key member id is missing",
          "the writer offers best-effort",
        ].map((message) => ({ code: 1, out: "", err: expect.stringContaining(message) })),
      );
      expect(await run(network, "pub", "Keys", '{"id":4}', "--fill", "--count", "2", "--rate", "50")).toMatchObject({
        code: 0,
      });
      expect(await run(network, "pub", "Keys", '{"id":4}', "--dispose")).toMatchObject({ code: 0 });
      await reader.waitFor("instance", { key: 4, state: "disposed" });
      expect(reader.events("sample")).toMatchObject(Array(2).fill({ key: 4, seq: 0 }));
    },
  );

  test.concurrent("fails if the readers leave before its input ends", async ({ network, expect }) => {
    const reader = await (await network.start("cyclone")).reader("Brief", {}, KEYLESS);
    const pub = start(network, "pub", "Brief", "--count", "150", "--rate", "50");
    pub.send('{"seq":1}');
    void pub.endInput();
    await reader.waitFor("sample");
    await reader.command("close");
    expect(await finished(pub)).toMatchObject({
      code: 1,
      err: expect.stringMatching(/\d+ of 150 samples reached nobody/),
    });
  });

  test.concurrent("meets a sub that learns the type from it, and the other way round", async ({ network, expect }) => {
    const idl = ["--idl", PEER_IDL, "--type", "Mutable"];
    const sample = '{"id":1,"seq":2}';
    const results = await Promise.all([
      run(network, "sub", "A", "-n", "1", "--json"),
      run(network, "sub", "B", "-n", "1", "--json", ...idl),
      run(network, "pub", "A", sample, "--timeout", "40", ...idl),
      run(network, "pub", "B", sample, "--timeout", "40"),
    ]);
    expect(results).toMatchObject([{ code: 0, out: sample }, { code: 0, out: sample }, { code: 0 }, { code: 0 }]);
  });

  test.concurrent("takes a type that the bus knows by another name", async ({ network, expect }) => {
    const reader = await (await network.start("fastdds")).reader("Renamed", {}, KEYLESS);
    const pub = (options: string) =>
      finished(
        script(
          network,
          `idl=$(mktemp); echo 'struct Count { unsigned long n; };' > $idl; trap 'rm $idl' EXIT
        ddsctl pub Renamed '{"n":3}' --idl $idl ${options}`,
        ),
      );
    const [refused, taken] = await Promise.all([pub(""), pub("--wire-type peer::Keyless")]);
    expect(refused).toMatchObject({ code: 1, err: expect.stringContaining('--wire-type "peer::Keyless"') });
    expect(taken.code).toBe(0);
    await reader.waitFor("sample", { seq: 3 });
  });

  test.concurrent("waits for a reader, and fails without one", async ({ network, expect }) => {
    const waiting = start(network, "pub", "Later", '{"seq":7}', "--timeout", "40");
    const alone = await run(network, "pub", "Never", "{}", "--timeout", "0.1");
    expect(alone).toMatchObject({
      code: 1,
      err: expect.stringContaining('nothing was written: "Never" has no reader'),
    });
    await noted(waiting, "Waiting up to 40 s");
    const reader = await (await network.start("cyclone")).reader("Later", {}, KEYLESS);
    expect(await finished(waiting)).toMatchObject({ code: 0 });
    await reader.waitFor("sample", { seq: 7 });
  });
});
