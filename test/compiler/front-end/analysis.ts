// Runs the front end on text or on files in a scratch folder, and reads the model back.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { analyze, type Analysis, type AnalyzeOptions } from "../../../compiler/analyze.js";
import { spellType } from "../../../compiler/semantics/primitives.js";
import { scopedName } from "../../../runtime/schema/model.js";

export function run(text: string, options?: AnalyzeOptions) {
  return analyze([{ name: "test.idl", text }], options);
}

/** `line:column: message` for each diagnostic of one severity. */
export function messages({ diagnostics }: Analysis, severity = "error") {
  return diagnostics
    .filter((diagnostic) => diagnostic.severity === severity)
    .map(({ location, message }) => `${location?.line}:${location?.column}: ${message}`);
}

/** The declarations by scoped name. There must be no error. */
export function declared(analysis: Analysis) {
  expect(messages(analysis)).toEqual([]);
  return Object.fromEntries(analysis.declarations.map((declaration) => [scopedName(declaration), declaration]));
}

export function model(text: string, options?: AnalyzeOptions) {
  return declared(run(text, options));
}

/** Expects exactly one error, with this in its message. */
export function expectError(text: string, part: string, options?: AnalyzeOptions) {
  expect(messages(run(text, options))).toEqual([expect.stringContaining(part)]);
}

/** The members of a struct or union as `name: type`. */
export function shape(type) {
  return (type.members ?? type.cases).map(({ name, type }) => `${name}: ${spellType(type)}`);
}

/** One property of each member or enumerator, by name. */
export function each(type, property: string) {
  const parts = type.members ?? type.cases ?? type.enumerators ?? type.flags ?? type.fields;
  return Object.fromEntries(parts.map((part) => [part.name, part[property]]));
}

export function keys({ keyPaths }) {
  return keyPaths.map((names) => names.join("."));
}

export function values(declarations) {
  const constants = Object.entries(declarations).filter(([, { kind }]) => kind === "const");
  return Object.fromEntries(constants.map(([name, { value }]) => [name, value]));
}

/** Writes files to a folder that lasts as long as the test, and returns a way to name paths in it. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "ddsgen-idl-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(root, name)), { recursive: true });
    fs.writeFileSync(path.join(root, name), content);
  }
  return (name = "") => path.join(root, name);
}
