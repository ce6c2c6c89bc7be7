// The same IDL as generated code and as run-time types.
import path from "node:path";
import { analyze } from "../../compiler/analyze.js";
import { topicTypesOf } from "../../compiler/type-from-idl.js";
import { dynamicType } from "../../runtime/dynamic/dynamic-type.js";
import { scopedName } from "../../runtime/schema/model.js";
import { root } from "../codec/generate.js";
import { vectorFiles } from "../codec/vectors.js";

export const idlFiles = [
  ...vectorFiles,
  ...["kinds", "names"].map((name) => path.join(root, `test/codec/${name}.idl`)),
];

/** Each struct and union by its scoped name. `inputs` is IDL text, or a list of files. */
export function dynamicTypes(inputs) {
  const analysis = analyze(typeof inputs === "string" ? [{ name: "t.idl", text: inputs }] : inputs);
  const errors = analysis.diagnostics.filter(({ severity }) => severity === "error");
  if (errors.length > 0) throw new Error(`${errors.map(({ message }) => message).join("\n")}\nin\n${inputs}`);
  return Object.fromEntries(
    topicTypesOf(analysis).map((type) => [scopedName(type), dynamicType(type, scopedName(type))]),
  );
}
