// Builds the shapes program, from the runtime's source, into the folder given or .cache/shapes/, and prints its path.
import { compile } from "ddsgen/compiler";
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";

const root = path.resolve(import.meta.dirname, "../..");
const folder = path.resolve(process.argv[2] ?? path.join(root, ".cache/shapes"));
const outfile = path.join(folder, "ddsgen-shapes.cjs");

fs.cpSync(path.join(import.meta.dirname, "program"), folder, { recursive: true });
await compile({ inputs: [path.join(import.meta.dirname, "shapes.idl")], out: path.join(folder, "generated") });
await build({
  entryPoints: [path.join(folder, "main.ts")],
  outfile,
  tsconfig: path.join(root, "tsconfig.json"),
  nodePaths: [path.join(root, "node_modules")],
  bundle: true,
  platform: "node",
});
console.log(outfile);
