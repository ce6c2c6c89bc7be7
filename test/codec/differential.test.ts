// Cyclone DDS decodes our payloads of random types into C structs and encodes them again.
// DDSGEN_DIFFERENTIAL_SEEDS sets how many sets of types are tried, and DDSGEN_SEED the first seed.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { describeWith } from "../peers/availability.js";
import { codecOf, ENCODINGS, fromHex, load, toHex } from "./generate.js";
import { randomIdl } from "./random-idl.js";
import { createRandom, randomValue } from "./random.js";

const TYPES = 25;
const VALUES = 6;
const firstSeed = Number(process.env.DDSGEN_SEED ?? 1);
const seeds = Array.from(
  { length: Number(process.env.DDSGEN_DIFFERENTIAL_SEEDS ?? 3) },
  (_, index) => firstSeed + index,
);

function buildEcho(idl, topics) {
  const cwd = fs.mkdtempSync(path.join(os.tmpdir(), "ddsgen-differential-"));
  onTestFinished(() => fs.rmSync(cwd, { recursive: true }));
  const list = topics.map((name) => `&${name}_desc`).join(", ");
  fs.writeFileSync(path.join(cwd, "types.idl"), idl);
  fs.writeFileSync(
    path.join(cwd, "descriptors.h"),
    `#include "types.h"\nconst dds_topic_descriptor_t *descriptors[] = {${list}};\n`,
  );
  const options = { cwd, stdio: "pipe", timeout: 50_000 };
  execFileSync("idlc", ["-t", "types.idl"], options);
  execFileSync(
    "gcc",
    ["-w", "-I.", path.join(import.meta.dirname, "cyclone-echo.c"), "types.c", "-lddsc", "-o", "echo"],
    options,
  );
  return (lines) =>
    execFileSync("./echo", { ...options, input: lines.join("\n"), maxBuffer: 1 << 28 })
      .toString()
      .split("\n");
}

/** Cyclone's bytes behind the header that it would give them. */
function payload(header, body) {
  const padding = -(body.length / 2) & 3;
  return fromHex(`00${toHex([header[1] | 1])}000${padding}${body}${"00".repeat(padding)}`);
}

function compare({ type, value, options, bytes }, answer) {
  expect(answer).not.toBe("refused");
  const [, body, keyBody, bigEndianKey] = answer.split(":");
  assert.deepEqual(type.decode(payload(bytes, body)), value);
  const codec = codecOf(type);
  if (!codec.keyed) return;
  const key = payload(bytes, keyBody);
  assert.deepEqual(codec.deserializeKey(key, "cyclone-0.10"), codec.keyOf(value));
  expect(toHex(codec.serializeKey(value, options.representation, "cyclone-0.10"))).toBe(toHex(key));
  if (options.representation !== codec.writeRepresentations[0]) return;
  const hash =
    bigEndianKey.length > 32
      ? createHash("md5").update(bigEndianKey, "hex").digest("hex")
      : bigEndianKey.padEnd(32, "0");
  expect(toHex(codec.keyHash(value, "cyclone-0.10"))).toBe(hash);
}

describeWith(["cyclone"], "random types and values through Cyclone DDS", () => {
  it.each(seeds)("seed %d", async (seed) => {
    const random = createRandom(seed);
    const { idl, topics } = randomIdl(random, TYPES);
    const types = await load(idl);
    const trials = topics.flatMap((name, index) => {
      const type = types[name];
      const { model, writeRepresentations } = codecOf(type);
      // It refuses XCDR1 for anything appendable, mutable or optional.
      const encodings = ENCODINGS.filter(
        ({ representation }) => representation === "xcdr2" || writeRepresentations[0] === "xcdr1",
      );
      const values = random.list(VALUES, () => randomValue(model, random));
      return values.flatMap((value) =>
        encodings.map((options) => ({ index, type, value, options, bytes: type.encode(value, options) })),
      );
    });
    const lines = trials.map(({ index, options, bytes }) => {
      const swap = options.littleEndian !== (os.endianness() === "LE");
      return `${index} ${options.representation.at(-1)} ${Number(swap)} ${toHex(bytes.subarray(4))}`;
    });
    const answers = buildEcho(idl, topics)(lines);
    trials.forEach((trial, index) => {
      try {
        compare(trial, answers[index]);
      } catch (error) {
        const declaration = idl.split("\n").find((line) => line.includes(`struct ${trial.type.typeName} `));
        throw new Error(`${declaration}\nsent ${lines[index]}\ngot ${answers[index]}`, { cause: error });
      }
    });
  });
});
