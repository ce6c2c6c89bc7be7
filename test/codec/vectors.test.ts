import assert from "node:assert/strict";
import { describe, expect, it } from "vitest";
import { codecOf, fromHex, load, toHex } from "./generate.js";
import { rejects, samples, vectorFiles } from "./vectors.js";

const types = await load(vectorFiles);
const optionsOf = (encoding) => ({ representation: encoding.slice(0, 5), littleEndian: encoding.endsWith("le") });
const written = samples.filter((sample) => !sample.decodeOnly);

describe("payloads from Cyclone DDS and Fast CDR", () => {
  it.each(samples)("decodes $name", ({ type, value, encodings }) => {
    for (const hex of Object.values(encodings)) {
      assert.deepEqual(types[type].decode(fromHex(hex)), value);
      const datagram = fromHex(`ffffff${hex}ffff`);
      const view = new DataView(datagram.buffer);
      assert.deepEqual(codecOf(types[type]).deserialize(datagram, view, 3, datagram.length - 2), value);
    }
  });

  it.each(written)("encodes $name", ({ type, value, encodings, exact }) => {
    for (const [encoding, hex] of Object.entries(encodings)) {
      const options = optionsOf(encoding);
      const bytes = types[type].encode(value, options);
      assert.deepEqual(types[type].decode(bytes), value);
      // In XCDR2 we also choose the headers that Cyclone DDS does, but for those of a mutable union.
      const isExact = exact.includes(encoding) || (options.representation === "xcdr2" && type !== "uni::Tagged");
      expect(isExact ? toHex(bytes) : toHex(bytes).slice(0, 4)).toBe(isExact ? hex : hex.slice(0, 4));
      if (!options.littleEndian) continue;
      const scratch = codecOf(types[type]).serialize(value, options.representation);
      expect(toHex(scratch.bytes.subarray(0, scratch.length))).toBe(toHex(bytes));
    }
    assert.deepEqual(types[type].fromJson(JSON.parse(JSON.stringify(types[type].toJson(value)))), value);
    assert.deepEqual(types[type].create(value), value);
  });

  it.each([
    "mutable",
    "mutable-derived",
    "length-codes-sequences",
    "final-optionals-present",
    "mutable-tree",
    "config-v2",
  ])("writes the XCDR1 parameter headers of %s as Fast CDR 2 does", (name) => {
    const { type, value, encodings } = samples.find((sample) => sample.name === `${name}--fastcdr2`);
    expect(toHex(types[type].encode(value, { representation: "xcdr1" }))).toBe(encodings["xcdr1-le"]);
  });

  it.each(rejects)("refuses $name", ({ type, encodings }) => {
    for (const hex of Object.values(encodings)) {
      assert.throws(() => types[type].decode(fromHex(hex)), { name: "DdsError", code: "MALFORMED_DATA" });
    }
  });
});

describe("keys from Cyclone DDS", () => {
  it.each(written.filter((sample) => sample.keyHash))("$name", ({ type, value, keyHash, serializedKey }) => {
    const codec = codecOf(types[type]);
    const key = codec.keyOf(value);
    expect(toHex(types[type].keyHash(value))).toBe(keyHash);
    expect(toHex(types[type].keyHash(key))).toBe(keyHash);
    expect(codec.instanceId(key)).toBe(codec.instanceId(value));
    for (const path of types[type].keys) {
      const leaf = (sample) => path.split(".").reduce((part, name) => part[name], sample);
      assert.deepEqual(leaf(key), leaf(value));
    }
    for (const [encoding, hex] of Object.entries(serializedKey)) {
      assert.deepEqual(codec.deserializeKey(fromHex(hex), "xtypes"), key);
      assert.deepEqual(codec.deserializeKey(fromHex(hex + "00".repeat(12)), "xtypes"), key);
      const { representation, littleEndian } = optionsOf(encoding);
      const ours = codec.serializeKey(value, representation, "xtypes");
      assert.deepEqual(codec.deserializeKey(ours, "xtypes"), key);
      if (littleEndian && (representation === "xcdr2" || types[type].extensibility !== "mutable"))
        expect(toHex(ours)).toBe(hex);
    }
  });
});

it("makes a default of every type that survives a round trip", () => {
  for (const type of Object.values(types).filter((value) => value.typeName)) {
    assert.deepEqual(type.decode(type.encode(type.create())), type.create());
  }
});
