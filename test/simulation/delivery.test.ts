import { describe, expect, test } from "vitest";
import { Message } from "../../generated/trial/index.js";
import { QUEUE_SAMPLES } from "../../runtime/core/limits.js";
import { SimulatedNetwork } from "./network.js";
import { codes, collect, connected, message, range, seqs, topic, writeAll } from "./scenario.js";

describe("reliable delivery", () => {
  test.each([0, 0.05, 0.2, 0.5])("keeps every sample and its order at a loss of %d", async (loss) => {
    const { network, writer, reader, a, b } = await connected();
    Object.assign(network, { loss, duplication: 0.05, jitterMs: 2 });
    const samples = collect(reader);
    await network.until(writeAll(writer, range(1, 2000), 100, 7));
    await network.until(writer.waitForAcknowledgments());
    expect(samples.map((sample) => sample.valid && sample.data)).toEqual(
      range(1, 2000).map((n) => message(n, n % 7, 100)),
    );
    expect([...codes(a), ...codes(b)]).toEqual([]);
  });

  test.each([1368, 1372, 1400, 70_000, 3_000_000])("repairs the fragments of samples of %d bytes", async (size) => {
    const { network, writer, reader } = await connected();
    Object.assign(network, { loss: 0.1, duplication: 0.05, jitterMs: 1 });
    const samples = collect(reader);
    await network.until(writeAll(writer, range(1, 3), size));
    await network.until(() => samples.length === 3);
    for (const [at, sample] of samples.entries()) {
      expect(sample.valid && Buffer.compare(sample.data.payload, message(at + 1, 0, size).payload)).toBe(0);
    }
  });

  test("sends nothing twice on a network that loses nothing", async () => {
    const { network, writer, reader, a } = await connected();
    const { repairsSent } = a.statistics;
    const samples = collect(reader);
    await network.until(
      writeAll(writer, range(1, 20_000), 10).then(() => writeAll(writer, range(20_001, 20_003), 900_000)),
    );
    await network.until(() => samples.length === 20_003);
    expect(a.statistics.repairsSent).toBe(repairsSent);
  });

  test("sends a lone sample at once, and lets the samples of one turn share datagrams", async () => {
    const { network, writer, reader, a } = await connected();
    const before = a.statistics.datagramsSent;
    await writer.write(message(1));
    expect(a.statistics.datagramsSent).toBe(before + 1);
    await writeAll(writer, range(2, 21));
    await network.run(0.3);
    expect(a.statistics.datagramsSent).toBe(before + 2);
    expect(seqs(reader.take())).toEqual(range(1, 21));
  });

  test("takes the value as it was when write() was called", async () => {
    const { network, writer, reader } = await connected();
    const value = message(1, 0, 4);
    const written = writer.write(value);
    value.payload.fill(0);
    await network.until(written.then(() => writer.waitForAcknowledgments()));
    expect(reader.take()).toMatchObject([{ data: message(1, 0, 4) }]);
  });

  test.each(["reliable", "best-effort"] as const)(
    "reaches a %s reader in the same participant",
    async (reliability) => {
      const network = new SimulatedNetwork();
      const participant = network.join();
      const writer = participant.createWriter(topic);
      const reader = participant.createReader(topic, { reliability });
      await writeAll(writer, range(1, 200), 5, 10);
      await writer.write(message(201, 0, 200_000));
      expect(reader.take().map((sample) => sample.valid && sample.data)).toEqual([
        ...range(1, 200).map((n) => message(n, n % 10, 5)),
        message(201, 0, 200_000),
      ]);
    },
  );
});

describe("best effort", () => {
  test("never repeats or reorders, and counts what is lost", async () => {
    const { network, writer, reader, b } = await connected({}, { reliability: "best-effort" });
    const samples = collect(reader);
    await writer.write(message(1));
    await network.run(10);
    Object.assign(network, { loss: 0.3, duplication: 0.3, jitterMs: 0.01 });
    await writeAll(writer, range(2, 499), 2000);
    await network.run(10);
    network.loss = 0;
    await writer.write(message(500));
    await network.run(10);
    const got = seqs(samples);
    expect(got).toEqual([...new Set(got)].sort((x, y) => x - y));
    expect(got.length).toBeLessThan(450);
    expect(reader.statuses.sampleLost.totalCount).toBe(500 - got.length);
    expect(codes(b)).toEqual(["DDS_SAMPLE_LOST"]);
  });
});

describe("back-pressure", () => {
  test("a slow reader slows the writer and loses nothing", async () => {
    const { network, writer, reader } = await connected();
    const total = QUEUE_SAMPLES * 3;
    let isDone = false;
    void writeAll(writer, range(1, total)).then(() => (isDone = true));
    await network.run(2000);
    expect(isDone).toBe(false);
    const got: number[] = [];
    while (got.length < total) {
      const taken = seqs(reader.take({ max: 1500 }));
      expect(taken.length).toBeGreaterThan(0);
      got.push(...taken);
      await network.run(100);
    }
    expect(got).toEqual(range(1, total));
    expect(isDone).toBe(true);
  });

  test("a full reader ends in an error that names it, and warns on its own side", async () => {
    const { network, writer, reader, b } = await connected();
    const failure = await network.until(writeAll(writer, range(1, QUEUE_SAMPLES * 3)).catch((error) => error));
    expect(failure).toMatchObject({ code: "TIMEOUT", message: expect.stringContaining(reader.guid) });
    expect(b.host.warnings).toEqual([
      { code: "DDS_READER_FULL", message: expect.stringMatching(new RegExp(`${writer.guid}.*history: { depth }`)) },
    ]);
    const samples = collect(reader);
    await network.until(writer.waitForAcknowledgments());
    expect(seqs(samples)).toEqual(range(1, QUEUE_SAMPLES * 2));
  });

  test("writes that are not awaited keep their order", async () => {
    const { network, writer, reader } = await connected({ resourceLimits: { maxSamples: 4 } });
    const samples = collect(reader);
    await network.until(Promise.all(range(1, 300).map((n) => writer.write(message(n, n % 5)))));
    await network.until(writer.waitForAcknowledgments());
    expect(seqs(samples)).toEqual(range(1, 300));
  });

  test("a full reader serves its writers in turn", async () => {
    const { network, writer, reader } = await connected({}, { resourceLimits: { maxSamples: 2 } });
    const other = network.join().createWriter(topic);
    await network.until(other.waitForReaders());
    await writeAll(writer, range(1, 50));
    await writeAll(other, range(101, 150));
    const got: number[] = [];
    while (got.length < 20) {
      await network.run(5);
      got.push(...seqs(reader.take({ max: 1 })));
    }
    expect(got.filter((seq) => seq > 100).length).toBeGreaterThanOrEqual(8);
  });

  test("a dead reader holds the writer up until its lease ends, and is then reported", async () => {
    const { network, writer, reader, a, b } = await connected({ maxBlockingTimeMs: Infinity });
    b.host.kill();
    await network.until(writeAll(writer, range(1, QUEUE_SAMPLES + 10)), 11_000);
    expect(a.host.warnings).toEqual([{ code: "DDS_READER_LOST", message: expect.stringContaining(reader.guid) }]);
  });

  test("a keep-last writer never waits, and its reader ends with the newest", async () => {
    const { network, writer, reader, a, b } = await connected({ history: { depth: 2 } });
    const heal = network.partition(a, b);
    await writeAll(writer, range(1, 20_000), 0, 2);
    await network.run(100);
    heal();
    await network.until(writer.waitForAcknowledgments());
    expect(seqs(reader.take())).toEqual(range(19_997, 20_000));
    expect(reader.statuses.sampleLost.totalCount).toBe(19_996);
  });
});

test("a keep-last writer that is quicker than the link still gets large samples through", async () => {
  const { network, writer, reader } = await connected({ history: { depth: 1 } });
  Object.assign(network, { delayMs: 10, loss: 0.05 });
  const samples = collect(reader);
  for (const seq of range(1, 100)) {
    await writer.write(message(seq, 0, 300_000));
    await network.run(30);
  }
  expect(samples.length).toBeGreaterThan(3);
  await network.until(writer.waitForAcknowledgments());
  expect(seqs(samples).at(-1)).toBe(100);
  expect(reader.statuses.sampleLost.totalCount).toBe(100 - samples.length);
});

describe("closing", () => {
  test("lingers for acknowledgments", async () => {
    const { network, writer, reader, a } = await connected();
    network.loss = 0.3;
    await writeAll(writer, range(1, 500), 500);
    await network.until(a.close());
    expect(seqs(reader.take())).toEqual(range(1, 500));
    expect(codes(a)).toEqual([]);
  });

  test("gives up after 5 s, with the count that is left", async () => {
    const { network, writer, a, b } = await connected();
    network.partition(a, b);
    await writeAll(writer, range(1, 7));
    const pending = expect(writer.waitForAcknowledgments()).rejects.toMatchObject({ code: "CLOSED" });
    await network.until(Promise.all([a.close(), a.close()]), 5001);
    expect(a.host.warnings).toEqual([{ code: "DDS_UNACKNOWLEDGED", message: expect.stringContaining("7 samples") }]);
    await pending;
    await expect(writer.write(message(8))).rejects.toMatchObject({ code: "CLOSED" });
    expect(() => a.createReader(Message.topic("other"))).toThrow(/closed/);
  });

  test("a full reader still gets what a departed writer had sent", async () => {
    const { network, writer, reader, a } = await connected({}, { resourceLimits: { maxSamples: 2 } });
    await writeAll(writer, range(1, 10));
    await network.until(a.close());
    await network.run(100);
    expect(seqs(reader.take())).toEqual(range(1, 10));
  });
});
