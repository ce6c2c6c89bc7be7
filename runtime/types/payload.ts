// Reads a whole payload: checks its label against the type, and recognizes what Fast DDS 2.9 writes.
import { CDR, ENCODING_NAMES, encodingOf } from "../cdr/encapsulation.js";
import { Fault } from "../cdr/fault.js";
import type { Reader } from "../cdr/reader.js";
import { holds } from "../schema/graph.js";
import type { Extensibility, StructType, UnionType } from "../schema/model.js";
import { differsInFastCdr1 } from "../schema/representations.js";
import type { Read } from "./definition.js";

export function wrongEncoding(encoding: number, extensibility: Extensibility): Fault {
  const name = ENCODING_NAMES[encoding];
  if (name !== undefined) return new Fault(`is ${name}, and this type is ${extensibility}`);
  return new Fault(`has the unknown representation identifier 0x${encoding.toString(16).padStart(4, "0")}`);
}

/** Decodes the samples of one type. */
export class PayloadDecoder<Value> {
  private readonly read: Read<Value>;
  private readonly extensibility: Extensibility;
  private readonly xcdr1Encoding: number;
  private readonly xcdr2Encoding: number;
  private readonly hasLegacyLayout: boolean;
  /** Bytes left over are better explained by appended members than by the other layout. */
  private readonly expectsLeftovers: boolean;

  constructor(type: StructType | UnionType, read: Read<Value>) {
    this.read = read;
    this.extensibility = type.extensibility;
    this.xcdr1Encoding = encodingOf(type.extensibility, false);
    this.xcdr2Encoding = encodingOf(type.extensibility, true);
    this.hasLegacyLayout = differsInFastCdr1(type);
    this.expectsLeftovers = type.extensibility === "appendable" && !holds(type, ({ kind }) => kind === "wstring");
  }

  decode(input: Reader, start: number, end: number, fromFastDds2: boolean): Value {
    input.open(start, end, false);
    const { encoding } = input;
    // Fast DDS 2.9 labels everything plain CDR and declares no padding.
    if (this.hasLegacyLayout && encoding === CDR && input.end === end)
      return this.decodeEither(input, start, end, fromFastDds2);
    if (encoding !== this.xcdr1Encoding && encoding !== this.xcdr2Encoding)
      throw wrongEncoding(encoding, this.extensibility);
    return this.read(input, "");
  }

  /** Takes the likelier layout unless only the other accounts for the whole payload. */
  private decodeEither(input: Reader, start: number, end: number, legacyFirst: boolean): Value {
    if (this.extensibility === "mutable") {
      const only = this.attempt(input, start, end, true);
      if (only.whole) return only.value;
      throw wrongEncoding(CDR, this.extensibility);
    }
    const first = this.attempt(input, start, end, legacyFirst);
    if (first.whole || (first.fault === undefined && this.expectsLeftovers && !legacyFirst)) return first.value;
    const second = this.attempt(input, start, end, !legacyFirst);
    if (second.whole) return second.value;
    if (first.fault) throw first.fault;
    return first.value;
  }

  private attempt(input: Reader, start: number, end: number, legacy: boolean): Attempt<Value> {
    input.open(start, end, legacy);
    try {
      return { value: this.read(input, ""), whole: !input.has(4) };
    } catch (fault) {
      if (fault instanceof Fault) return { fault, whole: false };
      throw fault;
    }
  }
}

type Attempt<Value> =
  | { readonly value: Value; readonly whole: boolean; readonly fault?: undefined }
  | { readonly fault: Fault; readonly whole: false };
