import { expect, test } from "vitest";
import { runs } from "../long.js";
import { SimulatedNetwork } from "./network.js";
import { range, seqs, topic } from "./scenario.js";

const SEEDS = runs(25, 1000);

test("mixed QoS under loss converges and accounts for every sample", async () => {
  const faults: string[] = [];
  for (const seed of range(1, SEEDS)) {
    const network = new SimulatedNetwork(seed);
    const pick = (...all) => all[Math.floor(network.random.next() * all.length)];
    const wq = {
      history: pick("keep-all", { depth: 1 }, { depth: 3 }),
      durability: pick("volatile", "transient-local"),
      maxBlockingTimeMs: Infinity,
    };
    const rq = {
      durability: pick("volatile", wq.durability),
      multicast: pick(true, false),
      resourceLimits: pick({}, { maxSamples: 3 }),
    };
    const [a, b, c] = [network.join(), network.join(), network.join()];
    const writer = a.createWriter(topic, wq);
    const readers = [b.createReader(topic, rq), c.createReader(topic, rq), a.createReader(topic, rq)];
    await network.run(3000);
    Object.assign(network, {
      loss: pick(0, 0.1, 0.3),
      duplication: 0.05,
      jitterMs: pick(0, 3, 30),
      delayMs: pick(0.2, 10),
    });
    const got: number[][] = [[], [], []];
    const pull = () => readers.forEach((reader, at) => got[at].push(...seqs(reader.take())));
    const label = `${seed} ${JSON.stringify([wq, rq, network.loss])}`;
    for (const n of range(1, 60)) {
      await writer.write({ seq: n, id: pick(0, 1, 2), payload: new Uint8Array(pick(0, 100, 3000, 90_000)) });
      if (pick(0, 1)) await network.run(pick(0.1, 5, 50));
      if (pick(0, 0, 1)) pull();
    }
    let isDone = false;
    void writer.waitForAcknowledgments().then(() => (isDone = true));
    for (let left = 600; left > 0 && !isDone; left--) {
      pull();
      await network.run(100);
    }
    pull();
    if (!isDone) faults.push(`${label} hangs`);
    else
      for (const [at, list] of got.entries()) {
        const lost = readers[at].statuses.sampleLost.totalCount;
        if (
          list.some((n, i) => i > 0 && n <= list[i - 1]) ||
          list.at(-1) !== 60 ||
          list.length + lost !== 60 ||
          (wq.history === "keep-all" && lost > 0)
        )
          faults.push(`${label} reader ${at}: ${list.length} + ${lost}, last ${list.at(-1)}`);
      }
  }
  expect(faults).toEqual([]);
});

test("random use of the API neither throws, repeats, hangs nor leaks", async () => {
  const faults: string[] = [];
  for (const seed of range(1, SEEDS)) {
    const network = new SimulatedNetwork(seed);
    const pick = (...all) => all[Math.floor(network.random.next() * all.length)];
    const ps = [0, 1, 2].map(() => network.join({ leaseDurationMs: pick(1000, 10_000) }));
    Object.assign(network, { loss: pick(0, 0.2), duplication: 0.05, jitterMs: pick(0, 20) });
    const ownership = pick("shared", "exclusive");
    const liveliness = pick("automatic", "manual-by-topic", "manual-by-participant");
    const [writers, readers, closes] = [[], [], []];
    const common = () => ({
      ownership,
      liveliness,
      history: pick("keep-all", { depth: 1 }, { depth: 2 }),
      partition: pick("a", "a", "b"),
      resourceLimits: pick({}, {}, { maxSamples: 4 }, { maxInstances: 2 }, { maxSamplesPerInstance: 2 }),
    });
    const take = (reader) => {
      for (const { info, valid } of reader.take()) {
        if (!valid) continue;
        if (!reader.isTimed && info.sequenceNumber <= (reader.seen.get(info.writer) ?? 0)) faults.push(`${seed} order`);
        reader.seen.set(info.writer, info.sequenceNumber);
      }
    };
    const expected = (error) =>
      ["TIMEOUT", "CLOSED", "OUT_OF_RESOURCES"].includes(error.code) || faults.push(`${seed} ${error.stack}`);
    const drop = (list) =>
      list.length && closes.push(list.splice(Math.floor(network.random.next() * list.length), 1)[0].close());
    const write = () =>
      pick(...writers)
        ?.write({ seq: 1, id: pick(0, 1, 2), payload: new Uint8Array(pick(0, 3000, 60_000)) })
        .catch(expected);
    const run = () => network.run(pick(0.1, 10, 300));
    try {
      for (let step = 0; step < 200; step++) {
        const result = pick(
          () =>
            writers.length < 4 &&
            writers.push(
              pick(...ps).createWriter(topic, {
                ...common(),
                durability: pick("volatile", "transient-local", "transient-local"),
                lifespanMs: pick(Infinity, 200),
                autoDispose: pick(true, false),
                deadlineMs: 400,
                livelinessLeaseMs: pick(300, Infinity),
                ownershipStrength: pick(0, 1),
                maxBlockingTimeMs: pick(0, 500),
              }),
            ),
          () => {
            const minimumSeparationMs = pick(0, 0, 50);
            if (readers.length < 4)
              readers.push(
                Object.assign(
                  pick(...ps).createReader(topic, {
                    ...common(),
                    durability: pick("volatile", "transient-local"),
                    reliability: pick("reliable", "reliable", "best-effort"),
                    multicast: pick(true, false),
                    deadlineMs: pick(500, Infinity),
                    minimumSeparationMs,
                    filter: pick(undefined, (data) => data.id > 0),
                  }),
                  { seen: new Map(), isTimed: minimumSeparationMs > 0 },
                ),
              );
          },
          write,
          write,
          write,
          write,
          write,
          run,
          run,
          run,
          () =>
            pick(...writers)
              ?.[pick("disposeInstance", "unregisterInstance")]({ id: pick(0, 1, 2) })
              .catch(expected),
          () => readers.length && take(pick(...readers)),
          () => pick(...writers, ...readers)?.setQos({ partition: pick("a", "a", "b") }),
          () => pick(0, 0, 1) && drop(pick(writers, readers)),
          () =>
            pick(0, 1) &&
            network.after(pick(100, 2500), network.partition(pick(...ps), pick(...ps), pick(true, false))),
        );
        if (result === run) await run();
        else void result();
      }
      network.loss = 0;
      await network.run(8000);
      let left = writers.length;
      for (const writer of writers) void writer.waitForAcknowledgments().then(() => left--, expected);
      for (let turn = 0; turn < 300 && left > 0; turn++) {
        readers.forEach(take);
        await network.run(100);
      }
      if (left > 0) faults.push(`${seed} acknowledgments hang`);
      const total = (list) => list.reduce((sum, each) => sum + each.matchedCount, 0);
      await network.run(6000);
      if (total(writers) !== total(readers)) faults.push(`${seed} matches differ`);
      await network.until(Promise.all([...closes, ...[...writers, ...readers].map((each) => each.close())]), 6000);
      await network.run(310_000);
      for (const { bus } of ps) {
        const { heldBytes, scheduler } = bus.driver.context;
        if (heldBytes !== 0 || scheduler.pendingCount > 4)
          faults.push(`${seed} leaks ${heldBytes} ${scheduler.pendingCount}`);
      }
    } catch (error) {
      faults.push(`${seed} ${(error as Error).stack}`);
    }
  }
  expect(faults).toEqual([]);
});
