// The hold for discovery where it meets back-pressure, limits and durability.
import { expect, test } from "vitest";
import type { Message } from "../../generated/trial/index.js";
import type { Reader } from "../../runtime/index.js";
import { SimulatedNetwork } from "./network.js";
import { codes, range, seqs, topic, writeAll } from "./scenario.js";

/** Takes `count` samples every 100 ms. */
function takeSlowly(network: SimulatedNetwork, reader: Reader<Message>, count: number) {
  const taken: number[] = [];
  const take = () => {
    taken.push(...seqs(reader.take({ max: count })));
    network.after(100, take);
  };
  take();
  return taken;
}

test("a burst before any reader is found is paced, so that closing delivers all of it", async () => {
  const network = new SimulatedNetwork();
  const taken = takeSlowly(network, network.join().createReader(topic), 400);
  await network.run(1000);
  network.delayMs = 20;
  const publisher = network.join();
  await network.until(writeAll(publisher.createWriter(topic), range(1, 40_000)));
  await network.until(publisher.close());
  await network.run(3000);
  expect([taken.length, codes(publisher)]).toEqual([40_000, []]);
});
