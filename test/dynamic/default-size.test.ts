import { describe, expect, it } from "vitest";
import { checkDefaultSizes } from "../../runtime/dynamic/default-size.js";
import { modelOf } from "../../runtime/dynamic/dynamic-type.js";
import { dynamicTypes, idlFiles } from "./types.js";

describe("the limit on a peer's type", () => {
  const check = (idl: string) => () => checkDefaultSizes(modelOf(dynamicTypes(idl).T), "T");
  const doubling = Array.from({ length: 60 }, (_, n) => `struct S${n + 1} { S${n} a; S${n} b; };`).join("");

  it.each([
    "@appendable struct T { octet block[4000000000]; };",
    "struct T { @optional string names[100000][1000]; };",
    "struct E {}; struct Many { E all[10000000]; }; struct T { sequence<Many> some; };",
    "union T switch (long) { case 0: long small; case 1: double large[20000000]; };",
    `struct S0 {}; ${doubling} struct T { S60 all; };`,
  ])("refuses case %#", (idl) => expect(check(idl)).toThrow("over 128 MiB with nothing set"));

  it("lets a raw 4K image, recursive types and all ordinary ones pass", () => {
    expect(check("struct T { octet pixels[2160][15360]; };")).not.toThrow();
    for (const type of Object.values(dynamicTypes(idlFiles))) checkDefaultSizes(modelOf(type), type.typeName);
  });
});
