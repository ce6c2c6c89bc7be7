// Each of these would take hours, or overflow the stack, without its limit or with a quadratic step.
import { describe, expect, it } from "vitest";
import { analyze } from "../../../compiler/analyze.js";
import { declared, expectError, folderWith, messages, model, run } from "./analysis.js";

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => line(index)).join("\n");
const DEEP = 20_000;

describe("past a limit", () => {
  it.each([
    ["modules", "module a { module b {".repeat(DEEP), "nested more than 100 deep"],
    ["structs", "struct a { struct b {".repeat(DEEP), "nested more than 100 deep"],
    ["discriminators", "union a switch (".repeat(DEEP), "nested more than 100 deep"],
    ["sequences", `typedef ${"sequence<".repeat(DEEP)}`, "nested more than 100 deep"],
    ["parentheses", `const long C = ${"(".repeat(DEEP)}`, "nested more than 100 deep"],
    ["signs", `const long C = ${"~".repeat(DEEP)}`, "nested more than 100 deep"],
    ["a condition", `#if ${"(!".repeat(DEEP)}\n#endif`, "nesting deeper than 100"],
    ["dimensions", `typedef long T${"[1]".repeat(101)};`, "more than 100 dimensions"],
    ["macro arguments", `#define F(x) x\n${"F(".repeat(200)}${")".repeat(200)}`, "nested more than 100 deep"],
    ["doubling macros", `${lines(60, (i) => `#define M${i} M${i + 1} M${i + 1}`)}\nM0`, "expand to more than"],
    [
      "doubling to nothing",
      `${lines(60, (i) => `#define M${i} M${i + 1} M${i + 1}`)}\n#define M60\nM0`,
      "expand to more than",
    ],
    [
      "doubling text",
      `#define J(a) a##a\n#define D(a) J(a)\n${"D(".repeat(60)}x${")".repeat(60)}`,
      "expand to more than",
    ],
    ["typedefs", `typedef long T0;${lines(1001, (i) => `typedef T${i} T${i + 1};`)}`, "nested more than 1000 deep"],
    ["bases", `struct S0 {};${lines(257, (i) => `struct S${i + 1} : S${i} {};`)}`, "more than 256 types"],
    [
      "key members",
      `struct S0 { long a; };${lines(60, (i) => `struct S${i + 1} { S${i} a, b; };`)} struct K { @key S60 k; };`,
      "more than 4096 members",
    ],
    [
      "key depth",
      `struct S0 { long a; };${lines(200, (i) => `struct S${i + 1} { @key S${i} a; };`)}`,
      "key is nested more than 100 deep",
    ],
  ])("%s are refused", (_, text, message) => expectError(text, message));

  it("errors are no longer listed", () => {
    const errors = messages(run(lines(5000, (i) => `struct S${i} { Lost a; };`)));
    expect([errors.length, errors.at(-1)]).toEqual([101, expect.stringContaining("stopped after 100 errors")]);
  });

  it("includes are refused", () => {
    const chain = Array.from({ length: 202 }, (_, i) => ({
      name: `${i}.idl`,
      text: i < 201 ? `#include "${i + 1}.idl"` : "",
    }));
    expect(messages(analyze(chain))).toEqual([expect.stringContaining("includes are nested more than 200 deep")]);
    const twice = (i: number) => `#define A\n#include "${i + 1}.idl"\n#undef A\n#include "${i + 1}.idl"`;
    const at = folderWith(
      Object.fromEntries(Array.from({ length: 61 }, (_, i) => [`${i}.idl`, i < 60 ? twice(i) : ""])),
    );
    expect(analyze([at("0.idl")]).diagnostics).toMatchObject([{ code: "limit" }]);
  });

  it("a file is not read", () => {
    const at = folderWith({ "big.idl": new Uint8Array(8 * 2 ** 20 + 1) });
    expect(messages(analyze([at("big.idl")]))).toEqual([expect.stringContaining("larger than 8 MiB")]);
  });
});

describe("below the limits", () => {
  it("a long expression, macro chain or row of conditionals needs no stack", () => {
    expect(model(`const long C = 0${" + 1".repeat(DEEP)};`).C.value).toBe(BigInt(DEEP));
    expect(model(`${lines(DEEP, (i) => `#define M${i} M${i + 1}`)}\nconst long M0 = 1;`)).toHaveProperty(`M${DEEP}`);
    expect(model(`${"#if 1\n".repeat(DEEP)}struct S {};\n${"#endif\n".repeat(DEEP)}`)).toHaveProperty("S");
  });

  it("a long chain of structs needs no stack", () => {
    const text = `struct S0 { sequence<S0> s; };${lines(5000, (i) => `struct S${i + 1} { S${i} a, b; };`)}`;
    expect(run(text).declarations).toHaveLength(5001);
  });

  it("unguarded files that include each other many times over are read once", () => {
    const file = (i: number) => `${i < 60 ? `#include "${i + 1}.idl"\n`.repeat(2) : ""}struct S${i} {};`;
    const at = folderWith(Object.fromEntries(Array.from({ length: 61 }, (_, i) => [`${i}.idl`, file(i)])));
    expect(Object.keys(declared(analyze([at("0.idl")])))).toHaveLength(61);
  });
});
