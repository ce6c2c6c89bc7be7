// `ddsgen/dynamic`: types that are not known until the program runs.
export type { DynamicType } from "./dynamic-type.js";
export { idlOf } from "./idl-text.js";
