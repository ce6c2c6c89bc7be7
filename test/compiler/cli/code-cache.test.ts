import { spawnSync } from "node:child_process";
import fs from "node:fs";
import { expect, it } from "vitest";
import { createProject, DDSGEN, structs } from "./project.js";

const CACHE = `ddsgen-cache-${process.getuid?.() ?? "user"}`;

function projectWithOwnCache(env = {}) {
  const project = createProject({ "a.idl": structs("m", "A") });
  const options = { cwd: project.root, env: { TMPDIR: project.root, ...env }, encoding: "utf8" } as const;
  const run = () =>
    expect(spawnSync(process.execPath, [DDSGEN, "a.idl"], options)).toMatchObject({ status: 0, stderr: "" });
  return { ...project, run };
}

it("is made once, and made again if it is cut short or of another build", () => {
  const project = projectWithOwnCache();
  project.run();
  const made = project.stamps(CACHE);
  expect(made).toHaveLength(1);
  project.run();
  expect(project.stamps(CACHE)).toEqual(made);
  const file = project.at(`${CACHE}/${fs.readdirSync(project.at(CACHE))[0]}`);
  const bytes = fs.readFileSync(file);
  for (const damaged of [bytes.subarray(0, 5000), Buffer.from(bytes).fill("x", 10, 14)]) {
    fs.writeFileSync(file, damaged);
    project.run();
    expect(fs.readFileSync(file).equals(damaged)).toBe(false);
  }
});

it("is not kept in a folder that others can write to", () => {
  const project = projectWithOwnCache();
  fs.mkdirSync(project.at(CACHE));
  fs.chmodSync(project.at(CACHE), 0o777);
  project.run();
  expect(project.stamps(CACHE)).toEqual([]);
});

it("can be turned off", () => {
  const project = projectWithOwnCache({ NODE_DISABLE_COMPILE_CACHE: "1" });
  project.run();
  expect(project.has(CACHE)).toBe(false);
});
