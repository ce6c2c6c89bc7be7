// `npm run bench [-- name...]`: builds the benchmarks against dist/, as an application would be, and runs them.
import { build } from "esbuild";
import { execFileSync } from "node:child_process";
import path from "node:path";

const root = path.resolve(import.meta.dirname, "../..");
const out = path.join(root, ".cache/bench");
const node = (...args) => execFileSync(process.execPath, args, { cwd: root, stdio: "inherit" });

node("dist/bin/ddsgen.js", "--clean", "-o", path.join(out, "generated"), "test/bench/types.idl");
await build({
  absWorkingDir: root,
  entryPoints: ["main", "worker", "bare", "codec"].map((name) => `test/bench/${name}.ts`),
  outdir: out,
  bundle: true,
  platform: "node",
  format: "esm",
  target: "node20.19",
  packages: "external",
  external: ["ddsgen"],
});
node(path.join(out, "main.js"), ...process.argv.slice(2));
