import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";
import { analyze } from "../../../compiler/analyze.js";
import { describeWith } from "../../peers/availability.js";
import { declared, each, folderWith, keys, messages } from "./analysis.js";

const COMMON = { "common.idl": "struct Tree;\nstruct Tree { long id; sequence<Tree> more; };" };

it("makes one object of a declaration that several inputs reach", () => {
  const at = folderWith({
    ...COMMON,
    "a.idl": '#include "common.idl"\ntypedef long T[2]; struct A { Tree t; };',
    "b.idl": '#include "./common.idl"\ntypedef long T[2]; struct B : Tree { map<long, Tree> m[2]; T t; };',
  });
  const analysis = analyze([at("a.idl"), at("b.idl")]);
  const m = declared(analysis);
  expect(Object.keys(m)).toEqual(["Tree", "T", "A", "B"]);
  for (const type of [m.B.base, m.B.members[0].type.element.value, m.Tree.members[1].type.element])
    expect(type).toBe(m.Tree);
  expect(m.B.members[1].type).toBe(m.T);
  expect([m.Tree, m.B].map(analysis.inputsOf)).toEqual([[at("a.idl"), at("b.idl")], [at("b.idl")]]);
  expect(analysis.locate(m.Tree)).toMatchObject({ file: at("common.idl"), line: 2, column: 8 });
  expect(analysis.files).toEqual(["a.idl", "common.idl", "b.idl"].map(at));
});

it("lets no macro or name pass from one input to the next", () => {
  const analysis = analyze([
    { name: "a.idl", text: "#define N 1\nstruct A {};" },
    { name: "b.idl", text: "struct B { A a[2]; long b[N]; };" },
  ]);
  expect(messages(analysis)).toEqual(["1:12: A is not declared; did you mean B?", "1:27: N is not declared"]);
});

it("lets text be included by name", () => {
  const inputs = [
    { name: "a.idl", text: '#include "b.idl"\nstruct A { @key B b; };' },
    { name: "b.idl", text: "struct B { long x; };" },
  ];
  expect(keys(declared(analyze(inputs)).A)).toEqual(["b.x"]);
});

it("refuses inputs that declare one name differently", () => {
  const at = folderWith({
    ...COMMON,
    "keyed.idl": '#include "common.idl"\n#pragma keylist Tree id',
    "other.idl": "\nenum Tree { OAK };",
  });
  expect(messages(analyze([at("common.idl"), at("keyed.idl"), at("other.idl")]))).toEqual([
    expect.stringContaining(`2:8: Tree is not the same for ${at("common.idl")} and ${at("keyed.idl")}`),
    `2:6: Tree is also declared at ${at("common.idl")}:2, and differently`,
  ]);
});

it("reports an error in a shared file once", () => {
  const at = folderWith({
    "bad.idl": "struct S { Lost a; };",
    "a.idl": '#include "bad.idl"',
    "b.idl": '#include "bad.idl"',
  });
  expect(messages(analyze([at("a.idl"), at("b.idl")]))).toEqual(["1:12: Lost is not declared"]);
});

describeWith(["cyclone"], "Cyclone DDS's own IDL", () => {
  it("is read", () => {
    const header = /"(.*)\/version\.h"/.exec(
      execFileSync("gcc", ["-E", "-"], { input: "#include <dds/version.h>", encoding: "utf8" }),
    )[1];
    const m = declared(
      analyze(["typeinfo", "typelookup", "typemap"].map((name) => `${header}/ddsi/ddsi_xt_${name}.idl`)),
    );
    expect(each(m["DDS::XTypes::TypeInformation"], "id")).toEqual({ minimal: 0x1001, complete: 0x1002 });
    expect(each(m["DDS::Builtin::TypeLookup_Call"], "labels").getTypes).toEqual([0x018252d3n]);
  });
});
