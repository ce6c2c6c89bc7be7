import { execFile } from "node:child_process";
import fs from "node:fs";
import { promisify } from "node:util";
import { describe, expect, it } from "vitest";
import { createProject, DDSGEN, structs } from "./project.js";

const INCLUDE = '#include "common.idl"\n';
const FILES = {
  "common.idl": structs("m", "Common"),
  "a.idl": INCLUDE + structs("m", "A") + structs("onlya", "A"),
  "b.idl": `${INCLUDE}module m { struct B { Common c; }; };`,
};
const failure = (message: RegExp) => ({ ok: false, diagnostics: [{ message: expect.stringMatching(message) }] });

async function projectAfterBoth(files: Record<string, string> = FILES) {
  const project = createProject(files);
  for (const input of ["a.idl", "b.idl"]) expect((await project.compile([input])).diagnostics).toEqual([]);
  return project;
}

describe("separate runs into one folder", () => {
  it("give what one run gives, in any order", async () => {
    const project = await projectAfterBoth();
    await project.compile(["a.idl", "b.idl"], { out: "together" });
    for (const input of ["b.idl", "a.idl", "b.idl"]) await project.compile([input], { out: "deep/reversed" });
    expect(project.exportsOf("m")).toEqual(["A", "B", "Common"]);
    expect(project.tree("together")).toEqual(project.tree());
    expect(project.tree("deep/reversed")).toEqual(project.tree());
  });

  it("refuse modules that differ only in case, as one run does", async () => {
    const project = createProject({ "a.idl": structs("Geo", "A"), "b.idl": structs("geo", "B") });
    const refusal = failure(/the modules Geo and geo differ only in case/);
    expect(await project.compile(["a.idl", "b.idl"])).toMatchObject(refusal);
    await project.compile(["a.idl"]);
    expect(await project.compile(["b.idl"])).toMatchObject(refusal);
    project.write({ "a.idl": structs("geo", "A") });
    expect((await project.compile(["a.idl", "b.idl"])).diagnostics).toEqual([]);
  });

  it("add up when they run at the same time", async () => {
    const names = Array.from({ length: 8 }, (_, index) => `T${index}`);
    const project = createProject(FILES);
    project.write(Object.fromEntries(names.map((name) => [`${name}.idl`, INCLUDE + structs("m", name)])));
    const inputs = names.map((name) => `${name}.idl`);
    await Promise.all(
      inputs.map((input) => promisify(execFile)(process.execPath, [DDSGEN, input], { cwd: project.root })),
    );
    await project.compile(inputs, { out: "together" });
    expect(project.tree()).toEqual(project.tree("together"));
  });

  it("wait for a run that holds the folder, but not for one that was killed", async () => {
    const project = createProject({ ...FILES, "generated/.ddsgen.lock/owner": String(process.pid) });
    const waiting = project.compile(["a.idl"]);
    await new Promise((resolve) => setTimeout(resolve, 50));
    expect(project.has("generated/m")).toBe(false);
    project.write({ "generated/.ddsgen.lock/owner": String(project.run("--version").pid) });
    const earlier = new Date(Date.now() - 5000);
    fs.utimesSync(project.at("generated/.ddsgen.lock"), earlier, earlier);
    expect((await waiting).ok).toBe(true);
    expect(project.has("generated/.ddsgen.lock")).toBe(false);
  });

  it("keep apart inputs of the same name, inside the project and outside", async () => {
    const inputs = { "x/types.idl": structs("m", "X"), "y/types.idl": structs("m", "Y") };
    const project = createProject(inputs);
    const elsewhere = createProject({ "x/types.idl": structs("m", "P", "Q"), "y/types.idl": structs("m", "R") });
    for (const input of Object.keys(inputs)) {
      await project.compile([input]);
      await project.compile([elsewhere.at(input)]);
    }
    elsewhere.write({ "x/types.idl": structs("m", "P") });
    await project.compile([elsewhere.at("x/types.idl")]);
    expect(project.exportsOf("m")).toEqual(["P", "R", "X", "Y"]);
    expect(JSON.stringify(project.tree())).not.toContain("ddsgen-cli-");
  });

  it("drop a type that has left its file, and its module with it", async () => {
    const project = await projectAfterBoth();
    project.write({ "a.idl": structs("m", "Renamed") });
    await project.compile(["a.idl"]);
    await project.compile(["a.idl", "b.idl"], { out: "fresh" });
    expect(project.exportsOf("m")).toEqual(["B", "Common", "Renamed"]);
    expect(project.tree()).toEqual(project.tree("fresh"));
  });

  it("follow an edit of a file that both include, and keep what the other still needs", async () => {
    const project = await projectAfterBoth();
    project.write({ "common.idl": "module m { struct Common { long edited; }; };" });
    expect((await project.compile(["a.idl"])).ok).toBe(true);
    expect(project.read(project.fileOf("Common"))).toContain("edited");
    project.write({ "common.idl": structs("m", "Other") });
    await project.compile(["a.idl"]);
    expect(project.exportsOf("m")).toEqual(["A", "B", "Common", "Other"]);
  });

  it.each([[["a.idl", "b.idl"]], [["b.idl", "a.idl"]]])(
    "follow a type that moved and changed, run as %j",
    async (order) => {
      const project = await projectAfterBoth({ "a.idl": structs("m", "A", "T"), "b.idl": structs("m", "B") });
      project.write({
        "a.idl": structs("m", "A"),
        "b.idl": `${structs("m", "B")} module m { struct T { char moved; }; };`,
      });
      for (const input of order) expect((await project.compile([input])).diagnostics).toEqual([]);
      await project.compile(order, { out: "fresh" });
      expect(project.tree()).toEqual(project.tree("fresh"));
    },
  );

  it("follow a file that was renamed, or deleted from an input folder", async () => {
    const project = createProject({ "idl/a.idl": structs("m", "A", "Old"), "idl/b.idl": structs("m", "B") });
    await project.compile(["idl"]);
    fs.rmSync(project.at("idl/a.idl"));
    project.write({ "idl/c.idl": structs("m", "A") });
    await project.compile(["idl/c.idl"]);
    expect(project.exportsOf("m")).toEqual(["A", "B"]);
    fs.rmSync(project.at("idl/b.idl"));
    await project.compile(["idl"]);
    expect(project.exportsOf("m")).toEqual(["A"]);
  });

  it("take a typedef that two files repeat", async () => {
    const files = { "a.idl": "typedef double double__9[9];", "b.idl": "/** Again. */ typedef double double__9[9];" };
    const project = await projectAfterBoth(files);
    await project.compile(["a.idl", "b.idl"], { out: "together" });
    expect(project.tree()).toEqual(project.tree("together"));
  });

  it("refuse two definitions of one name", async () => {
    const project = createProject({
      "a.idl": structs("m", "T"),
      "b.idl": "module m {\nstruct T { string other; }; };",
    });
    await project.compile(["a.idl"]);
    const before = project.stamps();
    const result = await project.compile(["b.idl"]);
    expect(result).toMatchObject(failure(/^m::T is defined differently in \.\/a\.idl/));
    expect(result.diagnostics[0].location?.line).toBe(2);
    expect(project.stamps()).toEqual(before);
    expect((await project.compile(["b.idl"], { clean: true })).ok).toBe(true);
  });

  it("refuse options that would break the other run's output", async () => {
    const project = await projectAfterBoth();
    expect(await project.compile(["b.idl"], { importExtension: "ts" })).toMatchObject(failure(/a\.idl made with/));
    expect(await project.compile(["b.idl"], { ros2: true })).toMatchObject(
      failure(/^m::Common .* differs with .*--ros2/),
    );
    expect((await project.compile(["a.idl", "b.idl"], { importExtension: "ts", ros2: true })).ok).toBe(true);
  });

  it("start afresh after `rm -r generated/*`, which leaves the record", async () => {
    const project = await projectAfterBoth();
    for (const folder of ["m", "onlya"]) fs.rmSync(project.at(`generated/${folder}`), { recursive: true });
    await project.compile(["b.idl"]);
    await project.compile(["b.idl"], { out: "fresh" });
    expect(project.tree()).toEqual(project.tree("fresh"));
  });

  it("end with --clean, which leaves only its own output and foreign files", async () => {
    const project = await projectAfterBoth();
    project.write({ "generated/m/mine.ts": "export {};" });
    await project.compile(["b.idl"], { clean: true });
    await project.compile(["b.idl"], { out: "fresh" });
    expect(project.tree()).toEqual({ ...project.tree("fresh"), "m/mine.ts": "export {};" });
  });
});
