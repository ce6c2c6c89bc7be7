// The constants of XTypes 1.3, 7.4 and 7.6.3.1.2.
import type { Extensibility } from "../schema/model.js";

export const HEADER_BYTES = 4;

export const CDR = 0x00;
export const PL_CDR = 0x02;
export const CDR2 = 0x06;
export const D_CDR2 = 0x08;
export const PL_CDR2 = 0x0a;

/** Representation identifiers, without the bit that says little-endian. */
export const ENCODING_NAMES: Readonly<Record<number, string>> = {
  [CDR]: "XCDR1 of a final or appendable type",
  [PL_CDR]: "XCDR1 of a mutable type",
  [CDR2]: "XCDR2 of a final type",
  [D_CDR2]: "XCDR2 of an appendable type",
  [PL_CDR2]: "XCDR2 of a mutable type",
};

export function encodingOf(extensibility: Extensibility, xcdr2: boolean): number {
  if (extensibility === "mutable") return xcdr2 ? PL_CDR2 : PL_CDR;
  if (!xcdr2) return CDR;
  return extensibility === "final" ? CDR2 : D_CDR2;
}

export const MEMBER_ID_MASK = 0x0fffffff;

/** The EMHEADER length code for a length that follows in a word of its own. */
export const LENGTH_CODE_NEXTINT = 4;

export const PID_MASK = 0x3fff;
export const PID_FIRST_RESERVED = 0x3f00;
export const PID_EXTENDED = 0x3f01;
export const PID_LIST_END = 0x3f02;
export const PID_MUST_UNDERSTAND = 0x4000;
export const PID_VENDOR_SPECIFIC = 0x8000;
