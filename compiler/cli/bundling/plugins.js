// What esbuild changes in the commands, so that they start sooner. None of it changes what they do.
import fs from "node:fs";
import path from "node:path";

/** Gives the imports that match `filter`, and that `wanted` accepts, the source that `sourceOf` makes of their name. */
function substitute(name, filter, wanted, sourceOf) {
  return {
    name,
    setup(bundler) {
      bundler.onResolve({ filter, namespace: "file" }, (request) =>
        wanted(request) ? { path: request.path, namespace: name } : undefined,
      );
      bundler.onLoad({ filter, namespace: name }, (request) => ({
        contents: sourceOf(request.path),
        resolveDir: import.meta.dirname,
      }));
    },
  };
}

/** Modules that are seldom needed, with the one function that is taken from each. */
const LAZY = { "node:child_process": "spawn", "node:module": "createRequire" };

export const lazyBuiltIns = substitute(
  "lazy",
  /^node:/,
  (request) => request.path in LAZY,
  (name) => `export const ${LAZY[name]} = (...all) => require("${name}").${LAZY[name]}(...all);`,
);

/** Left to esbuild, each `import fs from "node:fs"` would copy every property of the module. */
export const sharedDefaults = substitute(
  "default",
  /^(node:fs|node:path|handlebars\/runtime\.js)$/,
  ({ kind }) => kind === "import-statement",
  (name) => `export default require("${name}");`,
);

/** Preparations that pay only in long runs, by file. */
const CHEVROTAIN_EDITS = {
  // A table of 65,536 numbers, which safe mode never reads.
  "lexer.js": [
    ["initCharCodeToOptimizedIndexMap();", ""],
    ["charCodeToOptimizedIdxMap[charCode]", "255 + Math.floor(charCode / 255)"],
  ],
  // A hint to V8 that makes recording the grammar slower.
  "parser.js": [["toFastProperties(this);", ""]],
};

export const leanChevrotain = {
  name: "lean-chevrotain",
  setup(bundler) {
    bundler.onResolve({ filter: /^lodash-es$/ }, () => ({ path: path.join(import.meta.dirname, "lodash-subset.ts") }));
    bundler.onLoad({ filter: /chevrotain.lib.src.(scan.lexer|parse.parser.parser)\.js$/ }, ({ path: file }) => {
      let contents = fs.readFileSync(file, "utf8");
      for (const [from, to] of CHEVROTAIN_EDITS[path.basename(file)]) {
        if (!contents.includes(from)) throw new Error(`${file} no longer has ${from}`);
        contents = contents.replace(from, to);
      }
      return { contents };
    });
  },
};
