import { execFileSync } from "node:child_process";
import path from "node:path";
import type { TestProject } from "vitest/node";

function build() {
  execFileSync(process.execPath, [path.join(import.meta.dirname, "../esbuild.config.js")], { stdio: "inherit" });
}

/** Tests that start processes run dist/, so it has to be as new as the source. Unchanged files are left alone. */
export default function setup(project: TestProject) {
  build();
  project.onTestsRerun(build);
}
