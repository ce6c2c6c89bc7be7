// Test drivers parse these lines.
import type { Reader, Sample, Writer } from "ddsgen";
import type { ShapeType } from "./generated/index.js";

export type ShapeKey = Pick<ShapeType, "color">;
export type ShapeWriter = Writer<ShapeType, ShapeKey>;
export type ShapeReader = Reader<ShapeType, ShapeKey>;

export function printShape(topicName: string, shape: ShapeType): void {
  const position = [shape.x, shape.y].map((value) => String(value).padStart(3, "0")).join(" ");
  const lastByte = shape.additional_payload_size.at(-1);
  printRow(topicName, shape, `${position} [${shape.shapesize}]${lastByte === undefined ? "" : ` {${lastByte}}`}`);
}

export function printSample(topicName: string, sample: Sample<ShapeType, ShapeKey>): void {
  if (sample.valid) return printShape(topicName, sample.data);
  const state = sample.info.instanceState === "disposed" ? "DISPOSED" : "NO_WRITERS";
  printRow(topicName, sample.key, `NOT_ALIVE_${state}_INSTANCE_STATE`);
}

export function printWriterStatuses(writer: ShapeWriter): void {
  const print = statusPrinter(writer.topicName);
  writer
    .on("publicationMatched", ({ currentCount }) => print("publication_matched", `readers: ${currentCount}`))
    .on("offeredIncompatibleQos", ({ policies }) => print("offered_incompatible_qos", namesOf(policies)))
    .on("offeredDeadlineMissed", ({ totalCount }) => print("offered_deadline_missed", `times: ${totalCount}`));
}

export function printReaderStatuses(reader: ShapeReader): void {
  const print = statusPrinter(reader.topicName);
  reader
    .on("subscriptionMatched", ({ currentCount }) => print("subscription_matched", `writers: ${currentCount}`))
    .on("requestedIncompatibleQos", ({ policies }) => print("requested_incompatible_qos", namesOf(policies)))
    .on("requestedDeadlineMissed", ({ totalCount }) => print("requested_deadline_missed", `times: ${totalCount}`))
    .on("livelinessChanged", ({ aliveCount }) => print("liveliness_changed", `alive: ${aliveCount}`));
}

function printRow(topicName: string, { color }: ShapeKey, rest: string): void {
  // A peer chooses the colour, and must not reach the terminal's controls with it.
  console.log(`${topicName.padEnd(10)} ${color.replace(/\p{Cc}/gu, "?").padEnd(10)} ${rest}`);
}

function statusPrinter(topicName: string): (status: string, detail: string) => void {
  return (status, detail) => console.log(`on_${status}() ${topicName}, ${detail}`);
}

function namesOf(policies: readonly { policy: string }[]): string {
  return policies.map(({ policy }) => policy).join(", ");
}
