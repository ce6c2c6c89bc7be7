import { describe, expect, it } from "vitest";
import { analyze } from "../../../compiler/analyze.js";
import { formatDiagnostic } from "../../../compiler/diagnostics/diagnostic.js";
import { IdlParser } from "../../../compiler/syntax/idl-parser.js";
import { expectError, messages, run } from "./analysis.js";

const printed = (text: string) => run(text).diagnostics.map(formatDiagnostic).join("\n");

describe("formatDiagnostic", () => {
  it("shows the line with a caret that follows its tabs", () => {
    expect(printed("struct S {\n\tlong a;\tLost b;\n};")).toBe(
      "test.idl:2:10: error: Lost is not declared\n\tlong a;\tLost b;\n\t       \t^",
    );
  });

  it("shows no control character", () => {
    expect(printed("#error \x1b[2J\x9b\u202e")).toBe("test.idl:1:1: error: #error �[2J��\n#error �[2J��\n^");
  });

  it("shows part of a long line", () => {
    const [, line, caret] = printed(`${" ".repeat(5000)}struct S { Lost a; };${" ".repeat(5000)}`).split("\n");
    expect([line.length, line.slice(caret.length - 1, caret.length + 3)]).toEqual([166, "Lost"]);
  });

  it("does without a location", () => {
    expect(analyze(["absent.idl"]).diagnostics.map(formatDiagnostic)).toEqual(["error: there is no file absent.idl"]);
  });
});

it("reports each of several errors once, and nothing that follows from them", () => {
  const analysis = run(`module m {
struct A { long a
  long 5b; Lost c; };
strcut B { long b; };
enum E { X Y };
struct C { A a; B b; E e; long n[X]; }
const long N = ;
struct D { long d[N]; octet o[0]; };
};`);
  expect(messages(analysis)).toEqual([
    "2:18: ';' is missing after the member a",
    "3:8: expected a name, but found '5b'",
    "4:1: expected a declaration, such as a module or struct, but found 'strcut'; did you mean struct?",
    "5:12: expected ',', but found 'Y'",
    "6:39: ';' is missing after the declaration of C",
    "7:16: expected a value, but found ';'",
    "3:12: Lost is not declared",
    "8:31: an array size must be positive, and this is 0",
  ]);
  expect(analysis.declarations).toEqual([]);
});

it.each([
  ["module m {\n struct S { long a; };", "1:10: this '{' has no matching '}'"],
  ["struct S {}; };", "1:14: this '}' has no matching '{'"],
  ["struct S {}", "1:12: ';' is missing after the declaration of S"],
  ["struct", "expected a name, but found the end of the file"],
  ["struct string {};", "which is a keyword; write _string"],
  ["typedef long module;", "which is a keyword"],
  ["struct S { unsigned int a; };", "unsigned must be followed by short, long or long long"],
  ["struct S { long größe; };", "größe is not a name"],
  ["struct S { long a; $$ };", "the character $ (U+0024) cannot appear here"],
  ['const string S = "open\n;', "the closing quote is missing"],
  ["struct S { long a; //@id(1 2)\n };", "in the annotation @id(1 2)"],
])("refuses %j", (text, message) => expectError(text, message));

it("has a grammar that passes Chevrotain's validation", () => {
  expect(() => new IdlParser(true)).not.toThrow();
});
