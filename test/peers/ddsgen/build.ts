import { build } from "esbuild";
import path from "node:path";

/** Compiles peer.idl, and bundles the peer with the runtime's source so that no stale dist/ is tested. */
export async function buildDdsgenPeer(root: string, folder: string): Promise<void> {
  const { compile, formatDiagnostic } = await import("ddsgen/compiler");
  const result = await compile({ inputs: [folder], out: path.join(folder, "generated") });
  if (!result.ok) throw new Error(result.diagnostics.map((diagnostic) => formatDiagnostic(diagnostic)).join("\n"));
  await build({
    entryPoints: [path.join(folder, "ddsgen/main.ts")],
    outfile: path.join(folder, "peer.mjs"),
    tsconfig: path.join(root, "tsconfig.json"),
    bundle: true,
    platform: "node",
    format: "esm",
    sourcemap: true,
  });
}
