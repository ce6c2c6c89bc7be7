import path from "node:path";
import ts from "typescript";
import { CHECKOUT } from "../compiler/cli/project.js";

/** Checks a user's files against the checkout's source, with its compiler options. */
export function typeErrorsOf(files: string[]) {
  const { config } = ts.readConfigFile(path.join(CHECKOUT, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, CHECKOUT);
  const program = ts.createProgram(files, {
    ...options,
    rootDir: "/",
    typeRoots: [path.join(CHECKOUT, "node_modules/@types")],
  });
  return files
    .flatMap((file) => ts.getPreEmitDiagnostics(program, program.getSourceFile(file)))
    .map(({ file, messageText }) => `${file?.fileName}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`);
}
