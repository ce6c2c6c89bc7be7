import { unaliased, type Literal, type Type, type UnionCase } from "../../runtime/schema/model.js";
import { describeSite, type Site } from "../diagnostics/source-file.js";
import type { Case, UnionDefinition } from "../syntax/tree.js";
import { describeAggregate, openAggregate } from "./aggregates.js";
import { Annotations } from "./annotations.js";
import { literalOf } from "./constants.js";
import { MemberList } from "./members.js";
import { integerRange, spellType } from "./primitives.js";
import { resolveDataType } from "./types.js";
import { defined, publish, type Context } from "./unit.js";

/** How many values a discriminator of this type has, or nothing if it cannot be one. */
function countValues(declared: Type): number | undefined {
  const type = unaliased(declared);
  if (type.kind === "enum") return type.enumerators.length;
  const bits = type.kind === "bitmask" ? type.bitBound : { boolean: 1, char: 8, wchar: 16 }[type.kind as string];
  const width = bits ?? integerRange(type)?.bits;
  return width === undefined ? undefined : 2 ** width;
}

function resolveDiscriminator({ discriminator }: UnionDefinition, context: Context): Type | undefined {
  const type = resolveDataType(discriminator.type, context);
  if (!type || countValues(type) !== undefined) return type;
  const message = `a union switches on an integer, character, boolean, enum or bitmask, not on ${spellType(type)}`;
  return context.unit.reporter.error("bad-discriminator", message, discriminator.type.at);
}

function readLabels(node: Case, discriminator: Type, taken: Map<Literal, Site>, context: Context): Literal[] {
  return node.labels.flatMap((expression) => {
    const label = literalOf(expression, discriminator, context);
    if (label === undefined) return [];
    const earlier = taken.get(label);
    if (earlier) {
      const message = `the label ${String(label)} is already used ${describeSite(earlier, expression.at)}`;
      context.unit.reporter.error("duplicate-label", message, expression.at);
    }
    taken.set(label, expression.at);
    return [label];
  });
}

function readCases(
  node: UnionDefinition,
  discriminator: Type | undefined,
  list: MemberList,
  context: Context,
): UnionCase[] {
  const { reporter } = context.unit;
  const taken = new Map<Literal, Site>();
  const cases = node.cases.flatMap((branch) => {
    const labels = discriminator ? readLabels(branch, discriminator, taken, context) : [];
    return Array.from(list.read(branch), ([member]) => ({ ...member, labels, isDefault: branch.defaults.length > 0 }));
  });
  const [first, second] = node.cases.flatMap(({ defaults }) => defaults);
  if (first && second)
    reporter.error("duplicate-label", `there is already a default ${describeSite(first, second)}`, second);
  if (first && discriminator && taken.size === countValues(discriminator)) {
    reporter.error("duplicate-label", `no value of ${spellType(discriminator)} is left for default`, first);
  }
  return cases;
}

/** Defines a union. `defineInner` does the types declared in it. */
export function defineUnion(node: UnionDefinition, context: Context, defineInner: (inner: Context) => void): void {
  const { unit } = context;
  const annotations = new Annotations(node, "union", context);
  const opened = openAggregate("union", node.name, context);
  if (!opened) return;
  const { type, inner: scope } = opened;
  const extensibility = annotations.extensibility() ?? unit.defaultExtensibility;
  Object.assign(type, describeAggregate(node.name, extensibility, annotations, context));

  const inside = { ...context, scope };
  defineInner(inside);
  const discriminator = resolveDiscriminator(node, inside);
  const ofDiscriminator = new Annotations(node.discriminator, "discriminator", inside);
  Object.assign(type, {
    discriminator,
    discriminatorIsKey: ofDiscriminator.flag("key") ?? false,
    ...defined({
      discriminatorTryConstruct: ofDiscriminator.tryConstruct(),
      discriminatorDefault: ofDiscriminator.read(
        "default",
        (value) => discriminator && literalOf(value, discriminator, inside),
      ),
    }),
    cases: readCases(node, discriminator, new MemberList(type, [], inside), inside),
  });
  unit.incomplete.delete(type);
  publish(type, node.name.at, context);
}
