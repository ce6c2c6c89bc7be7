// Type discovery with a live Cyclone DDS 0.10.2, which echoes what we write with types from its own IDL compiler.
import fs from "node:fs";
import { inspect } from "node:util";
import { expect } from "vitest";
import { fromHex, load, toHex } from "../codec/generate.js";
import { samples, vectorFiles } from "../codec/vectors.js";
import { describePeers, test } from "../peers/harness.js";
import { exchange } from "./xtypes/exchange.js";

/** Its compiler refuses these, or does not finish. */
const NOT_COMPILED =
  "Wide(Chars|Strings|StringCollections|LengthCodes)|Trend|SignedEnum|Tagged|Tree|Folder|Link|Branch|Expr|Binary|Formula|SequenceKey";
/** Its serializer aborts on a 64-bit discriminator, and misreads negative narrow labels and an early `default`. */
const NOT_SERIALIZED = "ByLongLong|ByUnsignedLongLong|ByLong|ByInt8";

const vectorIdl = vectorFiles.map((file) => fs.readFileSync(file, "utf8")).join("\n");
const declarations = new RegExp(
  `(@\\w+(\\([^)]*\\))?\\s+)*(struct|union|enum) (${NOT_COMPILED})\\b[^{;]*(\\{[^}]*\\})?;`,
  "g",
);
const vectors = { ours: vectorIdl, theirs: vectorIdl.replace(declarations, "") };
const types = await load(vectorFiles);

const call = (type, theirs, values) => ({
  ours: type.typeName,
  theirs,
  payloads: values.map((value) => toHex(type.encode(value))),
});
const echoedIn = (type, { echoed }) => echoed?.map((hex) => type.decode(fromHex(hex)));

describePeers(["cyclone"], "types with Cyclone DDS", () => {
  test("every type of the vectors that it handles flows both ways, and is learned from it", async ({ network }) => {
    const isLeftOut = new RegExp(`::(${NOT_COMPILED}|${NOT_SERIALIZED})$`);
    const hasNegativeLabel = (value) => inspect(value, { depth: null }).includes("case: 'negative'");
    const usable = samples.filter(
      ({ type, value, decodeOnly }) => !decodeOnly && !isLeftOut.test(type) && !hasNegativeLabel(value),
    );
    const names = [...new Set(usable.map(({ type }) => type))];
    const valuesOf = (name) => usable.filter(({ type }) => type === name).map(({ value }) => value);
    const calls = names.map((name) => call(types[name], name, valuesOf(name)));
    const { results, exits, complaints } = await exchange(network, vectors, calls);
    for (const name of names) {
      // Cyclone hands samples out by instance, so their order can change.
      expect.soft(results[name].echoed?.toSorted(), name).toEqual(calls[names.indexOf(name)].payloads.toSorted());
      expect.soft(results[name].learned, name).toEqual({ name, keys: types[name].keys });
    }
    expect(names.length).toBeGreaterThan(100);
    expect([exits, complaints]).toEqual([[0, 0], []]);
  });

  test("evolved types match across versions, under their different names", async ({ network }) => {
    const common = {
      Reading: { id: 7, quality: 3 },
      Sparse: { id: -2 },
      Envelope: { inner: { id: 1, quality: 2 }, trailer: 99 },
      Batch: { items: [{ id: 1 }, { id: 2 }], origin: "north" },
      Config: { rate: 50, gain: 0.5 },
      Minimal: { kept: 12 },
      Wrapper: { settings: { rate: 5 }, latest: { id: 4 }, tail: 9 },
      Hashed: { width: 3, height: 4 },
      Guarded: { amount: 8 },
      Command: { case: "message", value: "go" },
      Order: { action: { case: "speed", value: 3 }, serial: 11 },
      Machine: { state: "RUNNING" },
      Limited: { name: "abc", levels: [1, 2] },
    };
    const pairs = Object.entries(common).flatMap(([name, partial]) =>
      [
        ["v1", "v2"],
        ["v2", "v1"],
      ].map(([ours, theirs]) => {
        const type = types[`evo::${ours}::${name}`];
        return { type, theirs: `evo::${theirs}::${name}`, value: type.create(partial) };
      }),
    );
    const calls = pairs.map(({ type, theirs, value }) => call(type, theirs, [value]));
    const { results, exits, complaints } = await exchange(network, vectors, calls);
    for (const { type, theirs, value } of pairs) expect.soft(echoedIn(type, results[theirs]), theirs).toEqual([value]);
    expect([exits, complaints]).toEqual([[0, 0], []]);
  });

  test("what works by name still works, and what would be misread is refused by its member", async ({ network }) => {
    const theirs = `
      enum Mode { OFF, ON }; enum Gear { LOW, HIGH };
      struct Inner { string<8> text; };
      struct Bounds { Inner inner; };
      struct Keyed { @key string<128> color; long x; };
      struct Literals { Mode mode; };
      struct Bytes { octet a; int8 b; };
      union Numbered switch (long) { case 1: @id(1) long a; case 2: short b; };
      @appendable struct Grown { @key uint8 id; Gear gear; Inner inner; };
      struct Base { long a; long b; long c; long d; long e; long f; long g; long h; };
      struct Flattened : Base { long z; };
      struct Shortened : Base { long z; };
      struct Respelled { long frame_id_; Gear gear; };
      struct Retyped { long id; float celsius; };
      struct Longer { long id; long extra; };
      @mutable struct Stiff { long id; };`;
    const ours = `
      enum Mode { OFF, ON, AUTO }; enum Gear { LOW, HIGH };
      @nested struct Inner { string text; };
      struct Bounds { Inner inner; };
      struct Keyed { @key string color; long x; };
      struct Literals { Mode mode; };
      struct Bytes { uint8 a; int8 b; };
      union Numbered switch (long) { case 1: @id(1) long a; case 2: short b; };
      @appendable struct Grown { @key uint8 id; Gear gear; Inner inner; long more; };
      struct Flattened { long a; long b; long c; long d; long e; long f; long g; long h; long z; };
      struct Shortened { long a; };
      struct Respelled { long frameId; long gear; };
      struct Retyped { long id; double celsius; };
      struct Longer { long id; };
      @appendable struct Stiff { long id; };`;
    const own = await load(ours);
    const working = {
      Bounds: { inner: { text: "short" } },
      Keyed: { color: "RED", x: 1 },
      Flattened: own.Flattened.create({ z: 9 }),
      Respelled: { frameId: 7, gear: 1 },
      Literals: { mode: "ON" },
      Bytes: { a: 200, b: -3 },
      Numbered: { case: "b", value: 5 },
      Grown: { id: 1, gear: "HIGH", inner: { text: "x" }, more: 0 },
    };
    const refused = {
      Retyped: "the member celsius is float64 for the writer, but float32 for the reader",
      Shortened: "the member b is only in the reader's type",
      Longer: "the member extra is only in the reader's type, and the type is final",
      Stiff: "the extensibility of the type is appendable for the writer, but mutable for the reader",
    };
    const calls = [...Object.keys(working), ...Object.keys(refused)].map((name) =>
      call(own[name], name, [working[name] ?? own[name].create()]),
    );
    const { results, exits } = await exchange(network, { ours, theirs }, calls);
    for (const [name, value] of Object.entries(working))
      expect.soft(echoedIn(own[name], results[name]), name).toEqual([value]);
    for (const [name, cause] of Object.entries(refused)) expect.soft(results[name].refused?.[0], name).toContain(cause);
    expect(exits).toEqual([0, 0]);
  });

  test("it survives being offered every type of the vectors, and looking them up", async ({ network }) => {
    const offered = Object.values(types).filter(({ typeName }) => typeName);
    const theirs = offered
      .map(({ keys }, at) => `struct T${at} { ${keys.length > 0 ? "@key" : ""} long unlike; };`)
      .join("\n");
    const calls = offered.map((type, at) => call(type, `T${at}`, []));
    const { results, exits, complaints } = await exchange(network, { ours: vectorIdl, theirs }, calls);
    expect(Object.values(results).filter(({ refused }) => refused?.length !== 2)).toEqual([]);
    expect([exits, complaints]).toEqual([[0, 0], []]);
  });

  test("a key that a pragma selects from a nested struct still matches", async ({ network }) => {
    const idl = `
      struct Place { long hall; long bay; };
      struct Partly { Place at; long v; };
      #pragma keylist Partly at.hall
      struct Beside { long id; Place at; };
      #pragma keylist Beside id\n`;
    const own = await load(idl);
    const calls = ["Partly", "Beside"].map((name) =>
      call(own[name], name, [own[name].create({ at: { hall: 1, bay: 2 } })]),
    );
    const { results, exits } = await exchange(network, { ours: idl, theirs: idl }, calls);
    for (const { theirs, payloads } of calls) expect(results[theirs].echoed).toEqual(payloads);
    expect(exits).toEqual([0, 0]);
  });
});
