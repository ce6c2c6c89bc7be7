// What the simulator tests share.
import { Message } from "../../generated/trial/index.js";
import type { Qos, Reader, ReaderQos, Sample, Writer } from "../../runtime/index.js";
import { SimulatedNetwork } from "./network.js";

export const topic = Message.topic("messages");

export function message(seq: number, id = 0, size = 0) {
  const payload = new Uint8Array(size);
  for (let index = 0; index < size; index++) payload[index] = seq + index * 7;
  return { seq, id, payload };
}

export const range = (first: number, last: number) => Array.from({ length: last - first + 1 }, (_, at) => first + at);

/** The numbers of the samples with data. */
export const seqs = (samples: Sample<{ seq: number }>[]) =>
  samples.flatMap((each) => (each.valid ? each.data.seq : []));

export const codes = ({ host }: { host: { warnings: { code: string }[] } }) => host.warnings.map(({ code }) => code);

/** Takes a reader's samples as they come. */
export function collect<Value, Key>(reader: Reader<Value, Key>) {
  const samples: Sample<Value, Key>[] = [];
  void (async () => {
    for await (const sample of reader) samples.push(sample);
  })();
  return samples;
}

export async function writeAll(writer: Writer<Message>, numbers: number[], size = 0, keys = 1) {
  for (const seq of numbers) await writer.write(message(seq, seq % keys, size));
}

/** A reader that has been running for a while, and a participant that has only just started. */
export async function subscriberFirst() {
  const network = new SimulatedNetwork();
  const subscriber = network.join();
  const reader = subscriber.createReader(topic);
  await network.run(1000);
  return { network, subscriber, reader, publisher: network.join() };
}

/** A writer and a reader on two hosts that know each other, with discovery long over. */
export async function connected(writerQos: Qos = {}, readerQos: ReaderQos<Message> = {}, seed = 1) {
  const network = new SimulatedNetwork(seed);
  const [a, b] = [network.join(), network.join()];
  const writer = a.createWriter(topic, writerQos);
  const reader = b.createReader(topic, readerQos);
  await network.run(1000);
  return { network, a, b, writer, reader };
}
