import { createHash } from "node:crypto";
import { MEMBER_ID_MASK } from "./encapsulation.js";

/** The member id that a name stands for: XTypes 1.3, 7.3.1.2.1.1. */
export function hashedId(name: string): number {
  return createHash("md5").update(name).digest().readUInt32LE(0) & MEMBER_ID_MASK;
}
