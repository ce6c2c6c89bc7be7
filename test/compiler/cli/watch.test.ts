import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { expect, it, onTestFinished } from "vitest";
import { createProject, DDSGEN, structs } from "./project.js";

const PATIENTLY = { timeout: 40_000, interval: 20 };

function startWatching(files: Record<string, string>, ...args: string[]) {
  const project = createProject(files);
  const child = spawn(process.execPath, [DDSGEN, "--watch", ...args], { cwd: project.root });
  const closed = once(child, "close");
  onTestFinished(async () => void (child.kill(), await closed));
  let printed = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (printed += chunk));
  return {
    ...project,
    untilExported: (...names: string[]) => expect.poll(() => project.exportsOf("m"), PATIENTLY).toEqual(names),
    untilPrinted: (text: string) => expect.poll(() => printed, PATIENTLY).toContain(text),
  };
}

it("follows an included file that an editor saves by renaming", async () => {
  const project = startWatching({ "a.idl": "#include <b.idl>", "inc/b.idl": structs("m", "B") }, "-Iinc", "a.idl");
  await project.untilExported("B");
  for (const name of ["C", "D"]) {
    project.write({ "inc/b.idl~": structs("m", name) });
    fs.renameSync(project.at("inc/b.idl~"), project.at("inc/b.idl"));
    await project.untilExported(name);
  }
});

it("follows files that come to a folder and leave it", async () => {
  const project = startWatching({ "a.idl": structs("m", "A") }, ".");
  await project.untilExported("A");
  project.write({ "new/deep/b.idl": structs("m", "B") });
  await project.untilExported("A", "B");
  fs.rmSync(project.at("a.idl"));
  await project.untilExported("B");
});

it("recovers from a missing input, a syntax error and a missing include", async () => {
  const project = startWatching({}, "a.idl");
  await project.untilPrinted("a.idl: no such file");
  project.write({ "a.idl": "\nstruct {" });
  await project.untilPrinted("a.idl:2:");
  project.write({ "a.idl": '#include "later/b.idl"' });
  await project.untilPrinted("later/b.idl");
  project.write({ "later/b.idl": structs("m", "B") });
  await project.untilExported("B");
});
