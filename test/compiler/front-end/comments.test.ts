import { expect, it } from "vitest";
import { each, messages, model, run } from "./analysis.js";

it.each([
  ["// One.\n//   Two.\nstruct S {};", "One.\n  Two."],
  ["/**\n * One.\n *\n * Two.\n */\n@final\nstruct S {};", "One.\n\nTwo."],
  ["/* One.\n   Two. */ struct S {};", "One.\nTwo."],
  ["@final\n/// One.\nstruct S {};", "One."],
  ["//////////\n//! One.\n// -------\nstruct S {};", "One."],
  ["/*********\n * One.\n *********/\nstruct S {};", "One."],
  ["struct S { // One.\n long a; };", "One."],
  ["struct S {}; // One of a kind.", "One of a kind."],
  ["#define EXPORT\n// One.\nEXPORT struct S {};", "One."],
  ["#define MAKE(n) struct n {}\n// One.\nMAKE(S);", "One."],
  ["// A licence plate.\nstruct S {};", "A licence plate."],
  ["/* Copyright 2020 Acme */\n// One.\nstruct S {};", "One."],
  ["// SPDX-License-Identifier: MIT\nstruct S {};", undefined],
  ["// A section.\n\nstruct S {};", undefined],
  ["// The guard.\n#define G // Why.\nstruct S {};", undefined],
  ["struct S {\n}; // end of struct S", undefined],
  ["//@copy #include <x>\nstruct S {}; //@top-level false", undefined],
])("%j documents S as %j", (text, doc) => expect(model(text).S.doc).toBe(doc));

it("gives each member its own comments", () => {
  const { S } = model(`struct S {
    // Above a.
    long a; // After a,
            // continued.
    // Above b.
    long b;
    ///< After b.
    long c; /* Before d. */ long d;
    long e, // After e.
         f; //@key After f.
    // Nobody's.
  };`);
  expect(each(S, "doc")).toEqual({
    a: "Above a.\nAfter a,\ncontinued.",
    b: "Above b.\nAfter b.",
    d: "Before d.",
    e: "After e.",
    f: "After f.",
  });
});

it("documents enumerators, cases, constants and typedefs", () => {
  const m = model(`enum E { A /* First. */, B, // Second.
      C // Third.
    };
    union U switch (E) {
      // Above.
      case A: long a; // After.
    };
    const long N = 1; // A count.
    /** A name. */ typedef string T;`);
  expect(each(m.E, "doc")).toEqual({ A: "First.", B: "Second.", C: "Third." });
  expect([m.U.cases[0].doc, m.N.doc, m.T.doc]).toEqual(["Above.\nAfter.", "A count.", "A name."]);
});

it("takes a lone word for the argument of an annotation that needs one, in any case", () => {
  const { S } = model(`const long firstId = 7;
    struct S {
      long a; //@ID firstId
      long b; //@id of the device
      long c; //@hashid "heading"
    }; //@extensibility mutable`);
  expect(S).toMatchObject({ extensibility: "mutable", members: [{ id: 7 }, { id: 8 }, { id: 0x0f534ff7 }] });
});

it("warns of an annotation in the comment of a macro, which is no part of it", () => {
  expect(messages(run("#define ID long id; //@key\nstruct S { ID };"), "warning")).toEqual([
    "1:21: a comment in a directive annotates nothing; write @key before the declaration",
  ]);
});

it("does not take the text of a documentation tag for an annotation", () => {
  expect(model("struct S { long a; //@see also @key\n};").S.keyPaths).toEqual([]);
});

it.each([
  ["struct S { long a; //@ key\n};", "does not mark a key"],
  ["struct S { long a; };\n#pragma keylst S a", "#pragma keylst is ignored; did you mean keylist?"],
])("warns of the misspelt key in %j", (text, warning) => {
  expect(messages(run(text), "warning")).toEqual([expect.stringContaining(warning)]);
});

it("takes a //@key inside a union's switch for the discriminator's", () => {
  const { U } = model("union U switch (long //@key\n) { case 1: long a; }; //@Extensibility MUTABLE_EXTENSIBILITY");
  expect(U).toEqual(model("@mutable union U switch (@key long) { case 1: long a; };").U);
});
