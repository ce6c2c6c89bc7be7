// Builds the JavaScript in dist/. The runtime keeps one file per module, so that bundlers can drop what
// an application leaves unused. The compiler is bundled, since its parser library loads slowly otherwise.
import { build } from "esbuild";
import fs from "node:fs";
import path from "node:path";
import { templateModule } from "./templates/precompile.js";

const root = import.meta.dirname;
const common = { absWorkingDir: root, platform: "node", format: "esm", target: "node20.19", logLevel: "warning" };

const templates = {
  name: "templates",
  setup(bundler) {
    bundler.onLoad({ filter: /\.hbs$/ }, ({ path: file }) => ({
      contents: templateModule(fs.readFileSync(file, "utf8")),
      resolveDir: path.dirname(file),
    }));
  },
};

await build({ ...common, entryPoints: ["runtime/**/*.ts"], outbase: ".", outdir: "dist" });
await build({
  ...common,
  entryPoints: { "compiler/index": "compiler/index.ts", "bin/ddsgen": "compiler/cli/main.ts" },
  outdir: "dist",
  bundle: true,
  external: ["ts-morph"],
  plugins: [templates],
});
