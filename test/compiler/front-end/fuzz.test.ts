// Mutates valid input with a seeded generator. DDSGEN_FUZZ_SECONDS makes the run last that long.
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { analyze } from "../../../compiler/analyze.js";
import { formatDiagnostic } from "../../../compiler/diagnostics/diagnostic.js";
import { allMembers } from "../../../runtime/schema/model.js";

const SECONDS = Number(process.env.DDSGEN_FUZZ_SECONDS ?? 0);
const QUICK_ROUNDS = 3000;
const CASES = path.join(import.meta.dirname, "../../fixtures/idl-cases");

const SAMPLES = [
  ...["accept", "reject"].flatMap((kind) =>
    fs
      .readdirSync(path.join(CASES, kind))
      .filter((name) => name.endsWith(".idl"))
      .map((name) => {
        const file = path.join(CASES, kind, name);
        return { name: file, text: fs.readFileSync(file, "utf8") };
      }),
  ),
  ...[
    "@annotation A { enum K { P }; K k default P; any v; }; @A(k = P, v = 1) bitset B { bitfield<3, short> a, b; bitfield<1>; }; bitset C : B {};",
    "@bit_bound(8) bitmask M { P, @position(3) Q }; union U; struct S { @external U u; map<long, S, 2> m; }; union U switch (@key M) { case P | Q: S s; default: enum E { X = 2 } e; };",
    "interface I; exception X { long a; }; interface I { typedef long T; readonly attribute T a; void f(in T t) raises (X); }; valuetype V : I { public long a; }; native N;",
    "@range(min = 1, max = 5) @default(2) typedef long T; struct B { @key T a; }; struct S : B { B b; @min(0) float f; };\n#pragma keylist S a b.a\n",
    "#define V(a, ...) a ## __VA_ARGS__ #a\n#if defined(V) && (1 << 2 > 3 ? 1 : 0)\nconst string S = V(,);\n#elif 0\n#else\n#endif\n#undef V\n",
  ].map((text) => ({ name: "sample.idl", text })),
  {
    name: "pkg/msg/M.msg",
    text: "# Doc [m]\nint8 A=1\nstring<=3[<=2] s ['a', \"b\"] # c\n  # d\nfloat32[2] f [1, 2]\nbool b true\n",
  },
  { name: "pkg/srv/S.srv", text: "uint8[] a\n---\nwstring B='x'\n" },
];

const split = (text: string) => text.match(/\w+|\s+|[^]/g) ?? [];
const WORDS = [
  ...new Set(SAMPLES.flatMap(({ text }) => split(text))),
  ...[
    "\n#",
    "\\\n",
    "//@key\n",
    "/*",
    "*/",
    ">>",
    "::",
    "##",
    "\0",
    "\ud800",
    "4294967296",
    "-1",
    "1e400",
    "__proto__",
  ],
];

/** Integers below a bound, from xorshift32. */
function generator(seed: number) {
  let state = Math.imul(seed + 1, 0x9e3779b1) | 1;
  return (bound: number) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % bound;
  };
}

function mutant(seed: number) {
  const below = generator(seed);
  const pick = (list) => list[below(list.length)];
  const { name, text } = pick(SAMPLES);
  // The heading of a case is prose, where a change would show nothing.
  const pieces = split(text.replace(/^(?:\/\/.*\n)+/, ""));
  for (let count = 1 + below(4); count > 0; count--) {
    const at = below(pieces.length + 1);
    const donor = below(2) === 0 ? pieces : split(pick(SAMPLES).text);
    const from = below(donor.length + 1);
    const inserted = pick([[], [pick(WORDS)], donor.slice(from, from + 1), donor.slice(from, from + below(20))]);
    pieces.splice(at, pick([0, 1, 1, below(8)]), ...inserted);
  }
  return { name, text: pieces.join("") };
}

/** What is wrong with a result, whatever the input was. */
function flawOf({ diagnostics, declarations }) {
  if (diagnostics.some((diagnostic) => /[^\P{Cc}\n\t]/u.test(formatDiagnostic(diagnostic))))
    return "a control character";
  if (diagnostics.some(({ code, location }) => !location && code !== "too-many-errors"))
    return "a diagnostic without a location";
  for (const type of declarations) {
    const members = type.kind === "struct" ? allMembers(type) : (type.cases ?? []);
    if (members.some((member) => !member.type?.kind || !Number.isInteger(member.id))) return "an unfinished member";
    if (new Set(members.map(({ id }) => id)).size < members.length) return "a repeated id";
    if (type.kind === "union" && (!type.discriminator || members.length === 0)) return "an unfinished union";
    if (type.kind === "const" && type.value === undefined) return "a constant without a value";
  }
  return undefined;
}

it("mutated input gives located diagnostics or a sound model", { timeout: (SECONDS + 60) * 1000 }, () => {
  const end = performance.now() + SECONDS * 1000;
  let accepted = 0;
  let seed = 0;
  for (; seed < QUICK_ROUNDS || performance.now() < end; seed++) {
    const input = mutant(seed);
    try {
      const analysis = analyze([input], { strict: seed % 4 === 0 });
      const flaw = flawOf(analysis);
      if (flaw) throw new Error(flaw);
      if (analysis.declarations.length > 0) accepted++;
    } catch (cause) {
      throw new Error(`seed ${seed}: ${JSON.stringify(input.text)}`, { cause });
    }
  }
  // Mutants that all failed, or all passed, would be testing little.
  expect(accepted / seed).toBeGreaterThan(0.03);
  expect(accepted / seed).toBeLessThan(0.9);
  if (SECONDS > 0) process.stderr.write(`${seed} inputs, ${accepted} accepted\n`);
});
