import { discriminatorMember } from "../../runtime/schema/key-layout.js";
import type { UnionCase, UnionType } from "../../runtime/schema/model.js";
import { oneOf } from "../../runtime/schema/one-of.js";
import { canBeEmpty, showsDiscriminator, usualLabel } from "../../runtime/schema/unions.js";
import { withMemberHeader } from "./aggregate-plan.js";
import type { FileScope } from "./file-scope.js";
import { quote, scalarLiteral } from "./literals.js";
import { memberDoc, type Side, sideDoc, sidesOf, typeText } from "./type-text.js";
import type { ValueCode } from "./value-code.js";

export interface UnionPlan {
  readonly sides: readonly {
    readonly doc: readonly string[];
    readonly name: string;
    readonly alternatives: readonly { readonly doc: readonly string[]; readonly type: string }[];
  }[];
  readonly writeDiscriminator: readonly string[];
  readonly readDiscriminator: string;
  readonly expectedCase: string;
  readonly cases: readonly {
    readonly name: string;
    /** `case` or `default` clauses. */
    readonly clauses: readonly string[];
    readonly usualLabel: string;
    readonly write: readonly string[];
    readonly read: string;
  }[];
}

export function planUnion(type: UnionType, scope: FileScope, code: ValueCode): UnionPlan {
  const discriminator = discriminatorMember(type);
  const at = quote(discriminator.name);
  const framed = (member: UnionCase | typeof discriminator, lines: string[]): string[] =>
    type.extensibility === "mutable" ? withMemberHeader(member, member === discriminator, lines) : lines;
  // The last one takes whatever the others leave. `undefined` stands for no member.
  const cases = [
    ...type.cases.filter((member) => !member.isDefault),
    ...(canBeEmpty(type) ? [undefined] : type.cases.filter((member) => member.isDefault)),
  ];
  const nameOf = (member: UnionCase | undefined): string => (member ? quote(member.name) : "null");
  return {
    sides: sidesOf(type).map((side) => ({
      doc: sideDoc(type, side),
      name: typeText(scope, type, side),
      alternatives: cases.map((member) => ({
        doc: member ? memberDoc(member) : [],
        type: alternative(type, scope, member, side),
      })),
    })),
    writeDiscriminator: framed(discriminator, code.write(discriminator, "discriminator", at)),
    readDiscriminator: code.read(discriminator, at),
    expectedCase: quote(
      oneOf(
        cases.map((member) => member?.name ?? "null"),
        `the members of ${type.name}`,
      ),
    ),
    cases: cases.map((member, index) => ({
      name: nameOf(member),
      clauses:
        member && index < cases.length - 1
          ? member.labels.map((label) => `case ${scalarLiteral(type.discriminator, label)}:`)
          : ["default:"],
      usualLabel: scalarLiteral(type.discriminator, usualLabel(type, member)),
      write: member ? framed(member, code.write(member, "value.value", nameOf(member))) : [],
      read: readCase(type, code, member),
    })),
  };
}

function alternative(type: UnionType, scope: FileScope, member: UnionCase | undefined, side: Side): string {
  const fields = member
    ? [`case: ${quote(member.name)}`, `value: ${typeText(scope, member.type, side)}`]
    : ["case: null"];
  if (showsDiscriminator(member)) {
    const discriminator = typeText(scope, type.discriminator);
    fields.push(side === "input" ? `discriminator?: ${discriminator} | undefined` : `discriminator: ${discriminator}`);
  }
  return `{ ${fields.map((field) => (side === "input" ? `readonly ${field}` : field)).join("; ")} }`;
}

function readCase(type: UnionType, code: ValueCode, member: UnionCase | undefined): string {
  if (member === undefined) return "{ case: null, discriminator }";
  const name = quote(member.name);
  const read = code.read(member, name);
  const value = type.extensibility === "mutable" ? `members.selected() ? ${read} : ${code.fallback(member)}` : read;
  return `{ case: ${name}, value: ${value}${showsDiscriminator(member) ? ", discriminator" : ""} }`;
}
