// `ddsgen/dynamic`: types that are not known until the program runs.
export { discoverType, type DiscoverTypeOptions } from "./discover-type.js";
export type { DynamicType } from "./dynamic-type.js";
export { idlOf } from "./idl-text.js";
