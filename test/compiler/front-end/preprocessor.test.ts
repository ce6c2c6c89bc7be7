import fs from "node:fs";
import { describe, expect, it } from "vitest";
import { analyze } from "../../../compiler/analyze.js";
import { Reporter } from "../../../compiler/diagnostics/reporter.js";
import { preprocess } from "../../../compiler/preprocess/preprocessor.js";
import { Sources } from "../../../compiler/preprocess/sources.js";
import { declared, expectError, folderWith, keys, messages, model, run, shape, values } from "./analysis.js";

function expand(text: string) {
  const reporter = new Reporter();
  const sources = new Sources(reporter);
  const tokens = preprocess(sources.add("test.idl", text), sources, {}, reporter);
  expect(reporter.diagnostics).toEqual([]);
  return tokens.map((token) => token.text).join(" ");
}

describe("macros", () => {
  it.each([
    ["#define A B\n#define B A\nA B", "A B"],
    ["#define F(x) x + F(x)\nF(F(1))", "1 + F ( 1 ) + F ( 1 + F ( 1 ) )"],
    ["#define F(x) [x]\nF F (1) F\n(2)", "F [ 1 ] [ 2 ]"],
    ["#define F (x)\nF(1)", "( x ) ( 1 )"],
    ["#define G F\n#define F(x, y) y x\nG((1, 2), 3)", "3 ( 1 , 2 )"],
    ["#define N 4\n#define S(x) #x\n#define T(x) S(x)\nS(N) T(N) S( a  + b )", '"N" "4" "a + b"'],
    ['#define S(x) #x\nS("a\\n") S()', '"\\"a\\\\n\\"" ""'],
    [
      "#define N 4\n#define J(a, b) a##b\n#define K(a, b) J(a, b)\nJ(x, N) K(x, N) J(, y) J(x,) J(,) J(1, 2)",
      "xN x4 y x 12",
    ],
    ["#define J(a, b, c) p a ## b ## c\nJ(,,z) J(x,,z)", "p z p xz"],
    ["#define AB 1\n#define J(a, b) a##b\nJ(A, B)", "1"],
    ["#define V(a, ...) a(__VA_ARGS__)\nV(f) V(f, 1, 2)", "f ( ) f ( 1 , 2 )"],
    ["#define V(a, ...) (a, ##__VA_ARGS__)\nV(1) V(1, 2)", "( 1 ) ( 1 , 2 )"],
    ["#define Z() 0\nZ() Z", "0 Z"],
    ["#define A 1\n#undef A\nA", "A"],
    ["#define A 1\n\"A\" 'A' AA __LINE__", "\"A\" 'A' AA 2"],
    ["#define A 1 /* one\n still one */ + 2 // two\nA", "1 + 2"],
    ["#define constructor 1\nconstructor toString __proto__", "1 toString __proto__"],
    ['lo\\\nng "a\\\nb"', 'long "ab"'],
    ["/* c */ # /* c */ define A 1\n#\nA", "1"],
  ])("%j expands to %j", (text, expected) => expect(expand(text)).toBe(expected));

  it("takes definitions from the options", () => {
    const text = "#ifdef ON\nconst long A = TWICE(N);\n#endif";
    expect(values(model(text, { define: { ON: "", N: "4", "TWICE(x)": "2 * x" } }))).toEqual({ A: 8n });
  });

  it("places an error from a macro's body at its use, and one from an argument at the argument", () => {
    const text = "#define M(t) struct S { Lost a; t b; };\n\n  M(\nGone)";
    expect(messages(run(text))).toEqual(["3:3: Lost is not declared", "4:1: Gone is not declared"]);
  });

  it("keeps positions after a continued line", () => {
    expect(messages(run("const long \\\n A = \\\n  B;"))).toEqual(["3:3: B is not declared"]);
  });

  it("warns of a redefinition, and of a comment that swallows the next line", () => {
    expect(messages(run("#define A 1\n#define A 1\n#define A 2"), "warning")).toEqual([
      "3:9: the macro A is redefined",
    ]);
    const analysis = run("struct S { long a; // C:\\\n long b;\n};");
    expect(shape(declared(analysis).S)).toEqual(["a: long"]);
    expect(messages(analysis, "warning")).toEqual([expect.stringContaining("ends in a backslash")]);
  });
});

describe("conditionals", () => {
  it.each([
    ["1 + 2 * 3 == 7", true],
    ["defined A && !defined(B)", true],
    ["UNDEFINED", false],
    ["A > 1 ? 0 : 1", false],
    ["0 && 1 / 0", false],
    ["1 || 1 / 0", true],
    ["0x10UL >> 2 == 4 && -1 < 0 && ~0 == -1", true],
    ["'a' == 97", true],
    ["HAS_A", true],
    ["-1 < 0u", false],
    ["0u - 1 > 0 && ~0u == 0xFFFFFFFFFFFFFFFF && 0xFFFFFFFFFFFFFFFF == -1", true],
    ["~0u >> 63 == 1 && -2 >> 1u < 0 && -2 / 2u == 0x7FFFFFFFFFFFFFFF", true],
    ["0x8000000000000000 > 0 && 0x7FFFFFFFFFFFFFFF > -1 && 0xFFFFFFFF > -1", true],
    ["(1 ? -1 : 0u) > 0 && (0u < 1) - 2 < 0 && !0u - 2 < 0 && 'u' > -1", true],
  ])("#if %s is %s", (condition, holds) => {
    expect(expand(`#define A 2\n#define HAS_A defined(A)\n#if ${condition}\nyes\n#else\nno\n#endif`)).toBe(
      holds ? "yes" : "no",
    );
  });

  it("takes the first branch that holds, and reads nothing in the others", () => {
    const text =
      "#if 0\n#if 1/0\n#error no\n#else\na\n#endif\ndon't \ufffd\n#bogus\n#elif 1\nb\n#elif 1/0\nc\n#else\nd\n#endif";
    expect(expand(text)).toBe("b");
  });
});

describe("includes", () => {
  it("searches beside the file for a quoted name, and the -I folders first for an angled one", () => {
    const at = folderWith({
      "a/main.idl": '#include "x.idl"\n#include <y.idl>\n#define Z <sub/z.idl>\n#include Z\n#include "sub\\w.idl"',
      "a/x.idl": "const long X = 1;",
      "a/y.idl": "const long Y = 1;",
      "b/x.idl": "const long X = 2;",
      "b/y.idl": "const long Y = 2;",
      "b/sub/z.idl": "const long ZZ = 2;",
      "b/sub/w.idl": "const long W = 2;",
    });
    const analysis = analyze([at("a/main.idl")], { include: [at("b")] });
    expect(values(declared(analysis))).toEqual({ X: 1n, Y: 2n, ZZ: 2n, W: 2n });
    expect(analysis.files).toEqual(["a/main.idl", "a/x.idl", "b/y.idl", "b/sub/z.idl", "b/sub/w.idl"].map(at));
  });

  it.each([
    ['__has_include("near.idl") && __has_include(<sub/far.idl>)', true],
    ['__has_include("lost.idl") || __has_include(<sub>)', false],
    ["__has_include(NEAR) && HAS(NEAR) && !HAS(<lost.idl>)", true],
    ["defined(__has_include) && defined __has_include", true],
  ])("#if %s is %s", (condition, holds) => {
    const at = folderWith({
      "a/main.idl": `#define sub other\n#define NEAR "near.idl"\n#ifdef __has_include\n#define HAS(x) __has_include(x)
        #endif\n#if ${condition}\nconst boolean A = TRUE;\n#else\nconst boolean A = FALSE;\n#endif`,
      "a/near.idl": "const long NOT_INCLUDED = 1;",
      "b/sub/far.idl": "",
    });
    expect(values(declared(analyze([at("a/main.idl")], { include: [at("b")] })))).toEqual({ A: holds });
  });

  it("knows a file by any path, and follows .. out of a linked folder", () => {
    const at = folderWith({
      "main.idl": '#include "real/once.idl"\n#include "link/a.idl"',
      "real/once.idl": "#pragma once\nstruct A { long a; };",
      "real/deep/a.idl": '#include "../once.idl"\nstruct B { A a; };',
    });
    fs.symlinkSync(at("real/deep"), at("link"));
    expect(Object.keys(declared(analyze([at("main.idl")])))).toEqual(["A", "B"]);
  });

  it.each([false, true])("takes an unguarded file once (strict: %s), though macros change in between", (strict) => {
    const at = folderWith({
      "p/msg/Main.idl": '#include "p/msg/A.idl"\n#define OTHER\n#include "q/msg/B.idl"\n#include "p/msg/A.idl"',
      "p/msg/A.idl": "module p { typedef long T[2]; struct A { T x; }; };",
      "q/msg/B.idl": '#include "p/msg/A.idl"\nstruct B { p::A x; };',
    });
    expect(Object.keys(declared(analyze([at("p/msg/Main.idl")], { strict })))).toEqual(["p::T", "p::A", "B"]);
  });

  it("takes a file again where it means something else", () => {
    const at = folderWith({
      "main.idl": `module a {\n#include "t.idl"\n};\nmodule b {\n#include "t.idl"\n};
        #define N X\n#include "t.idl"\n#undef N\n#define N Y\n#include "t.idl"`,
      "t.idl": 'struct N {\n#include "fields.idl"\n};',
      "fields.idl": "long f;",
    });
    const types = declared(analyze([at("main.idl")]));
    expect(Object.keys(types)).toEqual(["a::N", "b::N", "X", "Y"]);
    expect(Object.values(types).flatMap(shape)).toEqual(Array(4).fill("f: long"));
  });

  it("reports an error in an included file there, and nothing that follows from a missing one", () => {
    const at = folderWith({ "a.idl": '#include "b.idl"\nstruct A { Lost x; };', "b.idl": '\n#include "lost.idl"' });
    const { diagnostics, files } = analyze([at("a.idl")]);
    expect(diagnostics).toMatchObject([{ code: "include-not-found", location: { file: at("b.idl"), line: 2 } }]);
    expect(files).toEqual([at("a.idl"), at("b.idl")]);
  });

  it("lets guarded files include each other, and refuses unguarded ones", () => {
    const at = folderWith({
      "a.idl": '#ifndef A_\n#define A_\n#include "a.idl"\nstruct A {};\n#endif',
      "b.idl": '#include "b.idl"\n#include "b.idl"',
    });
    expect(Object.keys(declared(analyze([at("a.idl")])))).toEqual(["A"]);
    expect(analyze([at("b.idl")]).diagnostics).toMatchObject([{ code: "include-cycle" }]);
  });
});

describe("_Pragma", () => {
  it.each([
    '_Pragma("keylist S id")',
    '_Pragma("DCPS_DATA_KEY \\"S id\\"")',
    "#define DO(x) _Pragma(#x)\n#define KEY(type, member) DO(keylist type member)\nKEY(S, id)",
  ])("declares a key: %j", (pragma) => {
    expect(keys(model(`struct S { long _Pragma; long id; };\n${pragma}`).S)).toEqual(["id"]);
  });

  it("takes once", () => {
    const at = folderWith({
      "main.idl": '#include "a.idl"\nmodule m {\n#include "a.idl"\nconst long B = 2; };',
      "a.idl": '_Pragma("once")\nconst long A = 1;',
    });
    expect(values(declared(analyze([at("main.idl")])))).toEqual({ A: 1n, "m::B": 2n });
  });
});

describe("encodings", () => {
  const text = "#define N 2\n// é\nstruct S { long a[N]; };\n";

  it.each([
    ["CRLF", text.replaceAll("\n", "\r\n")],
    ["CR", text.replaceAll("\n", "\r")],
    ["a byte order mark", `\ufeff${text}`],
    ["no-break spaces", text.replaceAll(" ", "\u00a0")],
    ["a closing Ctrl-Z", `${text}\x1a`],
  ])("is not changed by %s", (_, variant) => {
    const at = folderWith({ "a.idl": variant });
    expect(declared(analyze([at("a.idl")]))).toEqual(model(text));
  });

  it.each([
    ["UTF-16", Buffer.from(`\ufeff${text}`, "utf16le")],
    ["UTF-16 without a mark", Buffer.from(text, "utf16le")],
    ["big-endian UTF-16", Buffer.from(text, "utf16le").swap16()],
    ["a Latin-1 string", Buffer.from('const string S = "é";', "latin1")],
  ])("asks for UTF-8 when given %s", (_, bytes) => {
    const at = folderWith({ "a.idl": bytes });
    expect(messages(analyze([at("a.idl")]))).toEqual([expect.stringContaining("save the file as UTF-8")]);
  });
});

it.each([
  ["#error not for this target", "1:1: #error not for this target"],
  ["#inclde <a>", "did you mean #include?"],
  ["#include a.idl", '#include needs "file" or <file>'],
  ["#endif", "#endif has no matching #if"],
  ["#if 1\n#else\n#elif 1\n#endif", "3:1: #elif comes after #else"],
  ["#if\n#endif", "expected an integer"],
  ["#if (1\n#endif", "expected ')'"],
  ["#if 1 / 0\n#endif", "division by zero"],
  ["#if 0x10000000000000000\n#endif", "1:5: an integer of more than 64 bits"],
  ["#if __has_include(a.idl)\n#endif", '1:5: expected ("file") or (<file>) after __has_include'],
  ["#ifdef\n#endif", "#ifdef needs a macro name"],
  ["#define 1", "#define needs a macro name"],
  ["#define F(a, a) a", "different names"],
  ["#define F(a) #b", "# must be followed by a parameter"],
  ["#define F a ##", "## needs a token on each side"],
  ["#define F(a)\nF(1, 2)", "2:1: the macro F takes 1 arguments, not 2"],
  ["#define F(a)\nF(1", "no closing ')'"],
  ["struct S {}; /* open", "1:14: this comment has no */"],
])("refuses %j", (text, message) => expectError(text, message));
