// One side of a benchmark, on the public API with default QoS. It prints lines of JSON, and runs until it is
// killed or for two minutes.
import { createParticipant } from "ddsgen";
import { setTimeout as sleep } from "node:timers/promises";
import { KeyedSeq } from "../../.cache/bench/generated/index.js";
import { stopwatch } from "./figures.js";

const {
  role,
  size = 12,
  instances = 1,
  readers = 1,
  count = Infinity,
  interfaceName = "lo",
} = JSON.parse(process.argv[2]);
const print = (figures: object) => console.log(JSON.stringify({ ...figures, rssMb: process.memoryUsage.rss() / 1e6 }));
const join = () => createParticipant({ interfaces: [interfaceName] });
/** ddsperf's topic. It counts the number, the key and the baggage's length in a sample's size. */
const data = KeyedSeq.topic("DDSPerfRDataKS");
const baggage = new Uint8Array(size - 12);
setTimeout(() => process.exit(1), 120_000).unref();

const ROLES = {
  async pub() {
    const writer = (await join()).createWriter(data);
    await writer.waitForReaders(readers);
    await writer.waitForAcknowledgments();
    setInterval(() => print({}), 1000);
    const startMs = performance.now();
    for (let seq = 0; seq < count; seq++) await writer.write({ seq, keyval: seq % instances, baggage });
    await writer.waitForAcknowledgments();
    print({ elapsedMs: performance.now() - startMs });
  },

  async sub() {
    let total = 0;
    const participants = await Promise.all(Array.from({ length: readers }, join));
    setInterval(() => print({ atMs: performance.now(), total }), 500);
    const loops = participants.map(async (participant) => {
      let expected = -1;
      for await (const sample of participant.createReader(data)) {
        if (!sample.valid) continue;
        const { seq, baggage: got } = sample.data;
        if ((seq !== expected && expected >= 0) || got.length !== baggage.length)
          throw new Error(`Wrong sample ${seq}`);
        expected = seq + 1;
        total++;
      }
    });
    await Promise.all(loops);
  },

  async ping() {
    const { writer, reader } = await duplex("ping", "pong");
    const lap = stopwatch();
    await writer.write({ seq: 0, keyval: 0, baggage });
    for await (const sample of reader) {
      if (!sample.valid || !lap()) break;
      await writer.write(sample.data);
    }
  },

  async pong() {
    const { writer, reader } = await duplex("pong", "ping");
    for await (const sample of reader) if (sample.valid) await writer.write(sample.data);
  },

  async idle() {
    await join();
    await sleep(1000);
    print({});
  },
};

async function duplex(writes: string, reads: string) {
  const participant = await join();
  const writer = participant.createWriter(KeyedSeq.topic(writes));
  const reader = participant.createReader(KeyedSeq.topic(reads));
  await Promise.all([writer.waitForReaders(), participant.waitForDiscovery()]);
  return { writer, reader };
}

await ROLES[role as keyof typeof ROLES]();
