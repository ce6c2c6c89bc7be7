import { expect, it } from "vitest";
import { OwnType } from "../../runtime/xtypes/own-type.js";
import { modelsOf, sourceOf } from "./models.js";

const [DDSGEN, NEW, OLD] = ["ddsgen", "cyclone-11", "cyclone-0.10"];

it.each([
  ["enum E { A }; struct T { @key int8 a; sequence<E> b; @optional string c; };", [DDSGEN, NEW, OLD]],
  ["union T switch (long) { case 1: long a; };", [DDSGEN, OLD]],
  ["struct T { sequence<wstring> a; };", [DDSGEN, NEW]],
  ["struct B { long a; long b; }; struct D : B { long c; }; struct T { D d; };", [DDSGEN, NEW]],
  ["@mutable union T switch (long) { case 1: long a; };", [DDSGEN]],
  ["struct T; struct T { sequence<T> a; };", [DDSGEN]],
  ["struct T { map<long, long> a; };", [DDSGEN]],
  ["struct T { long double a; };", [DDSGEN]],
  ["bitset B { bitfield<3> a; }; struct T { B a; };", [DDSGEN]],
  ["enum E { @value(-1) A }; struct T { E a; };", [DDSGEN]],
  ["struct E {}; struct T { E a; };", [DDSGEN]],
  ["bitmask M { A }; struct T { @key M a; };", [DDSGEN]],
  ["union U switch (long) { case 1: long a; }; struct T { @key U a; };", [DDSGEN]],
  ["union T switch (int64) { case 5000000000: long a; };", []],
  ["bitset B { bitfield<3> a; bitfield<13>; }; struct T { B a; };", []],
  [`struct T { long ${"a".repeat(257)}; };`, []],
  ["struct P { long a; long b; }; struct T { P p; };\n#pragma keylist T p.a\n", []],
])("%s is told to %j", (idl, audiences) => {
  const source = sourceOf(modelsOf(idl).T);
  expect([DDSGEN, NEW, OLD].filter((audience) => OwnType.of(source, audience)?.information)).toEqual(audiences);
});
