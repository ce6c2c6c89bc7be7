import { buildSync } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { root } from "../codec/generate.js";

/** The text of every file that Node.js loads for these entries of the built package. */
function loaded(...entries: string[]) {
  const entryPoints = entries.map((entry) => `dist/runtime/${entry}.js`);
  const settings = { absWorkingDir: root, bundle: true, write: false, metafile: true, outdir: "unused" };
  const { inputs } = buildSync({
    ...settings,
    entryPoints,
    platform: "node",
    format: "esm",
    logLevel: "error",
  }).metafile!;
  return Object.keys(inputs)
    .map((file) => fs.readFileSync(path.join(root, file), "utf8"))
    .join();
}

it("an application loads none of this unless it asks, and then not the compiler", () => {
  const sourcesIn = (text: string, folder: string) => text.includes(`\n// ${folder}/`);
  const [plain, dynamic] = [loaded("index", "types/codegen-v1"), loaded("dynamic/index")];
  expect([sourcesIn(plain, "runtime/dynamic"), sourcesIn(dynamic, "runtime/dynamic")]).toEqual([false, true]);
  expect(sourcesIn(dynamic, "compiler")).toBe(false);
});
