// The types that a helper function spells out must fit what the library infers.
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { CHECKOUT, createProject } from "../compiler/cli/project.js";
import { typeErrorsOf } from "./type-errors.js";

const FLEET = `module fleet {
  struct Place { long hall; long bay; };
  union Task switch (long) { case 1: long dock; };
  struct Vehicle { @key string id; @key Place at; float cells[4]; };
  struct Order { @key Task task; @key octet tag[2]; long size; };
};`;

const IMPORTS = `
  import type { DataType, Participant, Reader, ReaderOf, Sample, SampleOf, Topic, TopicOf, Writer, WriterOf } from "ddsgen";
  declare const participant: Participant;`;

const HELPERS = `${IMPORTS}
  import type { DynamicType } from "ddsgen/dynamic";
  import { Vehicle } from "./generated/fleet/index.js";
  const vehicles: TopicOf<typeof Vehicle> = Vehicle.topic();
  const exact: WriterOf<typeof Vehicle> = participant.createWriter(vehicles);
  const plain: Writer<Vehicle> = exact;
  await exact.write({ id: "a", at: { hall: 1, bay: 2 }, cells: [1, 2, 3, 4] });
  // @ts-expect-error: a part of the key
  await exact.disposeInstance({ id: "a" });
  // @ts-expect-error: a misspelt key
  await plain.disposeInstance({ name: "a" });
  export const bayOf = (sample: SampleOf<typeof vehicles>): number => (sample.valid ? sample.data : sample.key).at.bay;
  export const idOf = (sample: Sample<Vehicle>): string | undefined => (sample.valid ? sample.data.id : sample.key.id);
  export const bays = (reader: ReaderOf<typeof Vehicle>): number[] => reader.take().map(bayOf);
  // @ts-expect-error: the sample's type, without typeof
  export type Slip = ReaderOf<Vehicle>;
  const open = <T>(topic: Topic<T>): Reader<T> => participant.createReader(topic);
  export const opened: Reader<Vehicle> = open(vehicles);
  export const send = <T>(topic: Topic<T>, value: T): Promise<void> => participant.createWriter(topic).write(value);
  export const offer = <T>(topic: Topic<T>): Writer<T> => participant.createWriter(topic);
  const decoded = <T>(type: DataType<T>): T => type.decode(new Uint8Array());
  export const cells: Float32Array = decoded(Vehicle).cells;
  export const stated = (type: DynamicType<Vehicle>): Reader<Vehicle> => participant.createReader(type.topic());
  export const unknown = (type: DynamicType): Reader => participant.createReader(type.topic());`;

const everyForm = (type: string) => `{
  const topic = ${type}.topic(), writer = participant.createWriter(topic), reader = participant.createReader(topic);
  fits<[DataType<${type}>, Topic<${type}>, Writer<${type}>, Reader<${type}>, Sample<${type}>[]]>([${type}, topic, writer, reader, reader.take()]);
  type T = typeof ${type};
  fits<[TopicOf<T>, WriterOf<T>, ReaderOf<T>, SampleOf<T>[]]>([topic, writer, reader, reader.take()]);
}`;

it("writers, readers, samples and topics can be named by their data type", async () => {
  const kinds = fs.readFileSync(path.join(CHECKOUT, "test/codec/kinds.idl"), "utf8");
  const types = Object.entries({ kinds, fleet: FLEET }).flatMap(([module, idl]) =>
    [...idl.matchAll(/\b(?:struct|union) (\w+)[^;{\n]*\{/g)].map(([, name]) => `${module}.${name}`),
  );
  const project = createProject({
    "kinds.idl": kinds,
    "fleet.idl": FLEET,
    "helpers.ts": HELPERS,
    "all.ts": `${IMPORTS}
      import * as fleet from "./generated/fleet/index.js";
      import * as kinds from "./generated/kinds/index.js";
      declare function fits<T>(value: T): void;
      ${types.map(everyForm).join("")}`,
  });
  expect((await project.compile(["kinds.idl", "fleet.idl"])).ok).toBe(true);
  expect(types.length).toBeGreaterThan(20);
  expect(typeErrorsOf(["helpers.ts", "all.ts"].map(project.at))).toEqual([]);
});
