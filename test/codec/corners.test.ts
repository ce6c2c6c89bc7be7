// Layouts and defaults that the vectors do not reach, in generated and run-time codecs alike.
import assert from "node:assert/strict";
import { describe, expect, it } from "vitest";
import { typeFromIdl } from "../../compiler/type-from-idl.js";
import { ENCODINGS, fromHex, load, toHex } from "./generate.js";

const IDL = `
  @bit_bound(8) enum Narrow { LOW, @value(200) HIGH };
  @bit_bound(16) enum Middle { @value(0xFFFF) TOP };
  enum Wide { @value(0xFFFFFFFE) NEARLY, ALL };
  struct Enums { Narrow narrow; Middle middle; Wide wide; };

  @range(min = 1, max = 2) typedef short Small;
  union Chosen switch (@default(2) @try_construct Small) { case 1: long a; case 2: string b; };
  union Ranged switch (Small) { case 1: long a; case 2: string b; };
  union Lenient switch (@default(HIGH) @try_construct Narrow) { case LOW: long a; case HIGH: octet b; };
  struct Filled { @default(7) short grid[2][2]; @default(HIGH) Narrow levels[2]; @default("a") string names[1]; };

  struct Counts { map<string, long> counts; };
  struct Mixed { octet a; long double b; octet c; long double d; map<short, double> e; map<string, long> f; };`;

const generated = await load(IDL);

describe.each([
  ["generated", (name) => generated[name]],
  ["run-time", (name) => typeFromIdl(IDL, name)],
])("a %s codec", (_, typeOf) => {
  it("reads enumerators that need the sign bit", () => {
    const [type, value] = [typeOf("Enums"), { narrow: "HIGH", middle: "TOP", wide: "ALL" }];
    assert.deepEqual(type.encode(value), fromHex("00010000 c8 00 ffff ffffffff"));
    for (const options of ENCODINGS) assert.deepEqual(type.decode(type.encode(value, options)), value);
  });

  it("takes a union's default from its discriminator's", () => {
    assert.deepEqual(typeOf("Chosen").create(), { case: "b", value: "" });
    assert.deepEqual(typeOf("Ranged").create(), { case: "a", value: 0 });
    assert.deepEqual(typeOf("Lenient").decode(fromHex("00010002 05 09 0000")), { case: "b", value: 9 });
  });

  it("gives an array's one default to every element", () => {
    const grid = [Int16Array.of(7, 7), Int16Array.of(7, 7)];
    assert.deepEqual(typeOf("Filled").create(), { grid, levels: ["HIGH", "HIGH"], names: ["a"] });
  });

  it("puts no DHEADER before a map of primitive values, as Fast CDR 2", () => {
    const bytes = typeOf("Counts").encode({ counts: new Map([["a", 7]]) }, { representation: "xcdr2" });
    assert.deepEqual(bytes, fromHex("00070000 01000000 02000000 61000000 07000000"));
  });

  // Written by Fast CDR 1.0.26.
  it.each([
    [
      true,
      "0001000009000000000000000000000000000000000000000080ffbf010000000000000000000000000000a0999999999999fb3f0200000001000000000000000000e03f020000000000000000000000000000c001000000020000006100000007000000",
    ],
    [
      false,
      "000000000900000000000000bfff800000000000000000000000000001000000000000003ffb999999999999a00000000000000000000002000100003fe00000000000000002000000000000c00000000000000000000001000000026100000000000007",
    ],
  ])("lays out long double and maps as Fast CDR does (little-endian: %s)", (littleEndian, hex) => {
    const value = {
      a: 9,
      b: -1.5,
      c: 1,
      d: 0.1,
      e: new Map([
        [1, 0.5],
        [2, -2],
      ]),
      f: new Map([["a", 7]]),
    };
    expect(toHex(typeOf("Mixed").encode(value, { littleEndian }))).toBe(hex);
    assert.deepEqual(typeOf("Mixed").decode(fromHex(hex)), value);
  });
});
