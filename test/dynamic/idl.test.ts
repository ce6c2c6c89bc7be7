import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { typeFromIdl } from "ddsgen/compiler";
import { idlOf } from "ddsgen/dynamic";
import { describe, expect, it } from "vitest";
import { analyze } from "../../compiler/analyze.js";
import { topicTypesOf } from "../../compiler/type-from-idl.js";
import { dynamicType, modelOf } from "../../runtime/dynamic/dynamic-type.js";
import { scopedName } from "../../runtime/schema/model.js";
import { fixtures, load } from "../codec/generate.js";
import { randomIdl } from "../codec/random-idl.js";
import { createRandom } from "../codec/random.js";
import { dynamicTypes, idlFiles } from "./types.js";

function expectRoundTrip(type) {
  const idl = idlOf(type);
  const again = dynamicTypes(idl)[type.typeName];
  const facts = (one) => [one.typeInformation, one.keys, one.create(), one.topic().name, idlOf(one)];
  assert.deepEqual(facts(again), facts(type), idl);
}

describe("idlOf gives IDL that compiles to the same hashes, keys and defaults", () => {
  it("for the vectors' types, and for awkward kinds and names", () => {
    Object.values(dynamicTypes(idlFiles)).forEach(expectRoundTrip);
  });

  it("for IDL as people write it", () => {
    const folder = path.join(fixtures, "idl-cases");
    const files = fs.readdirSync(folder, { recursive: true }).filter((name) => name.endsWith(".idl"));
    const types = files.flatMap((name) => topicTypesOf(analyze([path.join(folder, name)])));
    for (const type of types) expectRoundTrip(dynamicType(type, scopedName(type)));
    expect(types.length).toBeGreaterThan(30);
  });

  it("for random types", () => {
    Object.values(dynamicTypes(randomIdl(createRandom(3), 30).idl)).forEach(expectRoundTrip);
  });

  it.each(
    Object.entries({
      "types declared inside others": `
      module m { struct Outer { enum Mode { ON, OFF } mode; @appendable struct Inner { Mode mode; } inner[2]; };
      union U switch (enum Tag { A, B }) { case A: @mutable struct Held { long x; } held; case B: Outer::Inner other; }; };`,
      "cycles across modules, typedefs and bases": `
      module a { struct Base; struct Derived; typedef sequence<Derived> List; };
      module b { union Either switch (boolean) { case TRUE: a::List list; case FALSE: @external a::Base base; }; };
      module a { struct Base { @optional b::Either either; }; struct Derived : Base { map<string, Derived> more; }; };`,
      "a key of part of a struct": `
      struct At { long hall; long bay; }; struct T { At at; long _id; };
      #pragma keylist T at.bay _id
      struct D : T { long more; };`,
      "member ids": `
      @mutable @autoid(HASH) struct T { long a; @id(7) long b; @hashid("x\\"y") long c; @hashid long d; };
      @mutable struct D : T { long e; @must_understand @id(3) long f; long g; };`,
      literals: String.raw`
      @topic(name="a b") @data_representation(XCDR2) struct T {
        @default("q\"\\\n\u00e9\u202e??/") string s; @default('\'') char c; @default(L'\u4e16') wchar w;
        @default(-9223372036854775807 - 1) long long least; @default(1e300) double huge; @default(-inf) float low;
        @default("(1.5, 2)") float pair[2]; @default("('a', 'b\\'')") sequence<string> words; @default("(True,)") sequence<boolean> on;
        @unit("m/s") @range(min=-1, max=2) double speed; };
      union C switch (char) { case '\0': case '\xff': long a; case 'x': default: long b; };`,
    }),
  )("for %s", (_, idl) => Object.values(dynamicTypes(idl)).forEach(expectRoundTrip));

  it("for a generated type", async () => {
    const { "a::T": type } = await load(
      "module a { enum E { X, Y }; @appendable struct T { @key E e; string<4> s[2]; }; };",
    );
    expectRoundTrip(type);
    expect(idlOf(type)).toBe(`module a {
  @final
  enum E {
    X,
    Y
  };

  @appendable
  struct T {
    @key ::a::E e;
    string<4> s[2];
  };
};
`);
  });
});

describe("a peer's text", () => {
  const model = modelOf(typeFromIdl("struct T { long x; };", "T"));
  const withMember = (changes, typeName = "T") =>
    dynamicType({ ...model, members: [{ ...model.members[0], ...changes }] }, typeName);
  const hostile = '") long y; };\n#include "x"\n\x1b[2J\u202e*/\\';

  it("stays inside its literal or comment", () => {
    const idl = idlOf(withMember({ unit: hostile }, hostile));
    expect(idl).toMatch(/^[ -~\n]*$/);
    expect(modelOf(typeFromIdl(idl, "T")).members).toEqual([{ ...model.members[0], unit: hostile }]);
  });

  it("is refused as a name", () => {
    expect(() => idlOf(withMember({ name: "x; long y" }))).toThrow('IDL cannot spell the name "x; long y"');
  });
});

describe("typeFromIdl", () => {
  const idl = "module a { struct T { long x; }; struct Only { long y; }; }; module b { struct T { long z; }; };";

  it("finds a type by any name that is clear", () => {
    const names = ["a::Only", "::a::Only", "Only", "a/Only", "a::dds_::Only_"];
    expect(names.map((name) => typeFromIdl(idl, name).typeName)).toEqual(Array(5).fill("a::Only"));
    expect(() => typeFromIdl(idl, "T")).toThrow("could be any of a::T, b::T");
    expect(() => typeFromIdl(idl, "a::Onyl")).toThrow("Did you mean a::Only?");
  });

  it("takes the compiler's options", () => {
    const options = { define: { N: "2" }, defaultExtensibility: "mutable", include: [path.join(fixtures, "vectors")] };
    const type = typeFromIdl("\ufeff#include <keys.idl>\r\nstruct T { long x[N]; };", "T", options);
    expect([type.extensibility, type.create()]).toEqual(["mutable", { x: new Int32Array(2) }]);
  });

  it("takes a ROS 2 message", () => {
    const type = typeFromIdl("string data\n", "String", { fileName: "std_msgs/msg/String.msg", ros2: true });
    expect([type.typeName, type.topic("/chatter").name]).toEqual(["std_msgs::msg::dds_::String_", "rt/chatter"]);
    expect(idlOf(type)).toContain("compile this with --ros2");
  });

  it.each([
    [["struct T { lnog x; };", "T"], /^input\.idl:1:12: error: lnog is not declared/],
    [[idl], /takes IDL as a string, the name of a type/],
    [[idl, "Only", { ros: true }], /Did you mean "ros2"/],
    [[idl, "Only", { include: "idl" }], /include must be a list/],
  ])("refuses %j", (args, message) => {
    assert.throws(() => typeFromIdl(...args), { name: "DdsError", code: "BAD_PARAMETER", message });
  });
});
