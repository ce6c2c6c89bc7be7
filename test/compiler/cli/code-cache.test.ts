import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { createProject, DDSGEN, structs } from "./project.js";

const CACHE = `ddsgen-cache-${process.getuid?.() ?? "user"}`;

function projectWithOwnCache(env = {}) {
  const project = createProject({ "a.idl": structs("m", "A") });
  const options = { cwd: project.root, env: { TMPDIR: project.root, ...env }, encoding: "utf8" } as const;
  const run = () =>
    expect(spawnSync(process.execPath, [DDSGEN, "a.idl"], options)).toMatchObject({ status: 0, stderr: "" });
  return { ...project, options, run };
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

it("is not kept where others could swap its folder", () => {
  const project = projectWithOwnCache();
  fs.chmodSync(project.root, 0o777);
  project.run();
  expect(project.stamps(CACHE)).toEqual([]);
  fs.chmodSync(project.root, 0o1777);
  project.run();
  expect(project.stamps(CACHE)).toHaveLength(1);
});

it("keeps only its newest files", () => {
  const project = projectWithOwnCache();
  fs.mkdirSync(project.at(CACHE), { mode: 0o700 });
  for (let age = 0; age < 10; age++) {
    fs.writeFileSync(project.at(`${CACHE}/old${age}`), "");
    fs.utimesSync(project.at(`${CACHE}/old${age}`), 1000 - age, 1000 - age);
  }
  project.run();
  const kept = ["old0", "old1", "old2", "old3", "old4", "old5", "old6", expect.stringContaining(process.version)];
  expect(fs.readdirSync(project.at(CACHE)).sort()).toEqual(kept);
});

it("does not hide a patch that keeps the command's length", () => {
  const project = projectWithOwnCache();
  fs.cpSync(path.dirname(DDSGEN), project.at("bin"), { recursive: true });
  const run = (...args) => spawnSync(process.execPath, ["bin/ddsgen.js", ...args], project.options).stdout;
  run("a.idl");
  expect(project.stamps(CACHE)).toHaveLength(1);
  const bundle = project.at("bin/ddsgen-command.js");
  fs.writeFileSync(bundle, fs.readFileSync(bundle, "utf8").replace("--watch", "--witch"));
  expect(run("--help")).toContain("--witch");
});

it("is done without when there is no temporary folder", () => {
  const project = projectWithOwnCache({ TMPDIR: "missing" });
  project.run();
  expect(project.has("missing")).toBe(false);
});

it("can be turned off", () => {
  const project = projectWithOwnCache({ NODE_DISABLE_COMPILE_CACHE: "1" });
  project.run();
  expect(project.has(CACHE)).toBe(false);
});
