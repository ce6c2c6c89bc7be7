import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect } from "vitest";

export const CHECKOUT = path.resolve(import.meta.dirname, "../..");

export const PLANT_IDL = `
module plant {
  struct Reading { @key long sensor; double celsius; };
  struct NeverImported { long onlyInTheUnusedType; };
};`;

/** It prints 21.5. */
export const EXAMPLE = `
import { createParticipant } from "ddsgen";
import { Reading } from "./generated/plant/index.js";

const readings = Reading.topic("plant/readings", { durability: "transient-local", durabilityHistory: { depth: 10 } });
const participant = await createParticipant({ domainId: 0 });

const writer = participant.createWriter(readings);
await writer.write({ sensor: 7, celsius: 21.5 });

for await (const sample of participant.createReader(readings)) {
  if (sample.valid) console.log(sample.data.celsius);
  else console.log(sample.key.sensor, sample.info.instanceState);
  break;
}
await participant.close();
`;

/** A new folder in a project that has ddsgen installed. Its programs stay on loopback. */
export function createConsumer(project: string, files: Record<string, string> = {}) {
  const root = fs.mkdtempSync(path.join(project, "app-"));
  for (const [file, text] of Object.entries({ "plant.idl": PLANT_IDL, ...files })) {
    fs.writeFileSync(path.join(root, file), text);
  }
  const env = { PATH: process.env.PATH, NO_COLOR: "1", DDSGEN_INTERFACES: "lo" };
  const attempt = (command: string, ...args: string[]) => {
    const { status, stdout, stderr } = spawnSync(command, args, { cwd: root, env, encoding: "utf8", timeout: 200_000 });
    return { status, stdout, stderr };
  };
  /** Returns the standard output of a command that has to succeed without a warning. */
  const run = (command: string, ...args: string[]) => {
    const result = attempt(command, ...args);
    expect(result, result.stdout).toMatchObject({ status: 0, stderr: "" });
    return result.stdout;
  };
  return { root, attempt, run, ddsgen: path.join(project, "node_modules/.bin/ddsgen") };
}

/** A development tool of the checkout. */
export function tool(name: string) {
  return path.join(CHECKOUT, "node_modules/.bin", name);
}
