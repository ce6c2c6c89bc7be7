import { spawnSync } from "node:child_process";
import { expect, it } from "vitest";
import { formatDiagnostic } from "../../../compiler/diagnostics/diagnostic.js";
import { compile } from "../../../compiler/output/compile.js";
import { createProject, DDSGEN } from "./project.js";

const WORDS =
  `module m { const long N = ( 1 + 2 ) * - 3 ; enum E { A , B } ; typedef map < long , string < 4 > > M [ 2 ] ;
  bitset F { bitfield < 2 > f ; } ; union U switch ( :: m :: E ) { case A : long a ; default : sequence < M , 2 > b ; } ;
  @ mutable struct S { @ range ( min = 1 , max = 2 ) long x , y ; } ; } ;`.split(/\s+/);

// The command's Chevrotain is edited, and runs without lodash.
it("reports every missing token as the source does", async () => {
  const files = WORDS.map((_, index) => [`${index}.idl`, WORDS.toSpliced(index, 1).join(" ")]);
  const project = createProject(Object.fromEntries(files));
  // In batches that stay below the limit on errors.
  for (let start = 0; start < files.length; start += 20) {
    const inputs = files.slice(start, start + 20).map(([name]) => project.at(name));
    const { diagnostics } = await compile({ inputs, out: project.at("out") });
    const { stderr } = spawnSync(process.execPath, [DDSGEN, "-o", project.at("out"), ...inputs], { encoding: "utf8" });
    expect(diagnostics.length).toBeGreaterThan(inputs.length / 2);
    expect(stderr).toBe(`${diagnostics.map((one) => formatDiagnostic(one)).join("\n")}\n`);
  }
});
