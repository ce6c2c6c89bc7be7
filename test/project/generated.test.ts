import path from "node:path";
import { expect, it } from "vitest";
import { compile, formatDiagnostic } from "../../compiler/index.js";

const at = (file: string) => path.resolve(import.meta.dirname, "../..", file);

it("generated/ is what `npm run generate` makes of idl/", async () => {
  const { diagnostics } = await compile({ inputs: [at("idl")], out: at("generated"), check: true, clean: true });
  expect(diagnostics.map(formatDiagnostic)).toEqual([]);
});
