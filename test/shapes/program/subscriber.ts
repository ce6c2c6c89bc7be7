import type { Sample, Subscriber } from "ddsgen";
import { ShapeType } from "./generated/index.js";
import type { Options } from "./options.js";
import { printReaderStatuses, printSample, type ShapeKey, type ShapeReader } from "./output.js";
import { numbered, rounds } from "./series.js";

/** Prints what each topic's reader holds, once a period. */
export async function subscribe(subscriber: Subscriber, options: Options, signal: AbortSignal): Promise<void> {
  const readers = numbered(options.topic, options.numTopics).map((name) => createReader(subscriber, name, options));
  const periods = rounds(options.numIterations, options.readPeriod, signal);
  while (!(await periods.next()).done) {
    for (const reader of readers) {
      for (const sample of samplesOf(reader, options)) printSample(reader.topicName, sample);
    }
  }
}

function createReader(subscriber: Subscriber, topicName: string, options: Options): ShapeReader {
  const { color, cft } = options;
  const filter = color === undefined ? cft : (shape: ShapeType) => shape.color === color;
  console.log(`Create topic: ${topicName}`);
  const reader = subscriber.createReader(ShapeType.topic(topicName), filter && { filter });
  console.log(`Create reader for topic: ${topicName}`);
  if (options.verbosity === "d") console.error(reader.qos);
  printReaderStatuses(reader);
  return reader;
}

function samplesOf(reader: ShapeReader, options: Options): Sample<ShapeType, ShapeKey>[] {
  const access = options.read ? "read" : "take";
  if (options.takeRead) return reader[access]();
  const colors = new Set(reader.read().map((sample) => (sample.valid ? sample.data : sample.key).color));
  return [...colors].flatMap((color) => reader[access]({ instance: { color } }));
}
