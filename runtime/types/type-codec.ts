import { encodingOf } from "../cdr/encapsulation.js";
import { publicError } from "../cdr/fault.js";
import { borrowReader, borrowReaderOf, closePooled, openPooled, returnReader, ScratchSlot } from "../cdr/memory.js";
import type { Reader } from "../cdr/reader.js";
import { summarize, SUMMARY } from "../core/summary.js";
import type { Representation } from "../qos/policies.js";
import type { StructType, UnionType } from "../schema/model.js";
import { readRepresentations, writeRepresentations } from "../schema/representations.js";
import type { Codec, InstanceId, KeyDialect, Scratch } from "./codec.js";
import type { Definition, Write } from "./definition.js";
import { KeyCodec } from "./key-codec.js";
import { PayloadDecoder } from "./payload.js";
import type { TypeSource } from "./type-objects.js";

const scratch = /* @__PURE__ */ new ScratchSlot();

/** The codec of a struct or union, around the functions that write and read its values. */
export class TypeCodec<Value, Input, Key> implements Codec<Value, Input, Key> {
  readonly typeName: string;
  readonly keyed: boolean;
  readonly model: StructType | UnionType;
  readonly source: TypeSource;
  readonly writeRepresentations: readonly Representation[];
  readonly readRepresentations: readonly Representation[];
  readonly instanceId: (key: Key) => InstanceId;
  private readonly write: Write;
  private readonly xcdr1Encoding: number;
  private readonly xcdr2Encoding: number;
  private readonly decoder: PayloadDecoder<Value>;
  private readonly keys: KeyCodec;

  constructor(definition: Definition<Value, Key>) {
    this.typeName = definition.typeName;
    this.keyed = definition.keys.length > 0;
    this.model = definition.model();
    this.source = { model: this.model, ros2: definition.ros2 ?? false };
    this.writeRepresentations = writeRepresentations(this.model);
    this.readRepresentations = readRepresentations(this.model);
    this.write = definition.write;
    this.xcdr1Encoding = encodingOf(definition.extensibility, false);
    this.xcdr2Encoding = encodingOf(definition.extensibility, true);
    this.decoder = new PayloadDecoder(this.model, definition.read);
    this.keys = new KeyCodec(this.model, definition.keyMembers ?? []);
    this.instanceId =
      definition.instanceId ?? (this.keyed ? (key) => this.checking(() => this.keys.text(key)) : () => 0);
  }

  serialize(value: Input, representation: Representation): Scratch {
    const out = scratch.open(representation === "xcdr2" ? this.xcdr2Encoding : this.xcdr1Encoding, true);
    try {
      this.write(out, value, "");
      return scratch.close(out);
    } catch (error) {
      throw publicError(error, "INVALID_SAMPLE", this.typeName);
    }
  }

  /** A payload for the caller to keep. */
  encode(value: Input, representation: Representation, littleEndian: boolean): Uint8Array {
    const out = openPooled(representation === "xcdr2" ? this.xcdr2Encoding : this.xcdr1Encoding, littleEndian);
    try {
      this.write(out, value, "");
      return closePooled(out);
    } catch (error) {
      throw publicError(error, "INVALID_SAMPLE", this.typeName);
    }
  }

  deserialize(
    bytes: Uint8Array,
    view: DataView,
    start: number,
    end: number,
    dialect?: KeyDialect,
    pooled = false,
  ): Value {
    return this.decodeWith(borrowReader(bytes, view, pooled), start, end, dialect === "fastdds-2");
  }

  decode(payload: Uint8Array): Value {
    return this.decodeWith(borrowReaderOf(payload), 0, payload.length, false);
  }

  keyOf(key: Key): Key {
    const payload = this.checking(() => this.keys.serialize(key, true, "xtypes"));
    return this.deserializeKey(payload, "xtypes");
  }

  serializeKey(key: Key, representation: Representation, dialect: KeyDialect): Uint8Array {
    return this.checking(() => this.keys.serialize(key, representation === "xcdr2", dialect).slice());
  }

  deserializeKey(payload: Uint8Array, dialect: KeyDialect): Key {
    const input = borrowReaderOf(payload);
    try {
      return this.keys.deserialize(input, payload.length, dialect) as Key;
    } catch (error) {
      throw publicError(error, "MALFORMED_DATA", `the key of ${this.typeName}`);
    } finally {
      returnReader(input);
    }
  }

  keyHash(key: Key, dialect: KeyDialect): Uint8Array {
    return this.checking(() => this.keys.hash(key, dialect));
  }

  /** Runs something that looks at an application's value, and reports its faults. */
  checking<T>(action: () => T): T {
    try {
      return action();
    } catch (error) {
      throw publicError(error, "INVALID_SAMPLE", this.typeName);
    }
  }

  private decodeWith(input: Reader, start: number, end: number, fromFastDds2: boolean): Value {
    try {
      return this.decoder.decode(input, start, end, fromFastDds2);
    } catch (error) {
      throw publicError(error, "MALFORMED_DATA", this.typeName);
    } finally {
      returnReader(input);
    }
  }

  /** @internal */
  [SUMMARY](_depth: number, options: object): string {
    return summarize(this, { typeName: this.typeName }, options);
  }
}
