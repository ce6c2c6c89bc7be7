// Key hashes and serialized keys. They are off the path of ordinary samples, so they follow the key's layout at
// run time and leave only its leaves to generated code.
import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { define, object, own } from "../cdr/checks.js";
import { CDR, CDR2, encodingOf, HEADER_BYTES } from "../cdr/encapsulation.js";
import { Fault, type Step, within } from "../cdr/fault.js";
import { MemberList } from "../cdr/member-list.js";
import { ScratchSlot } from "../cdr/memory.js";
import type { Reader } from "../cdr/reader.js";
import type { Writer } from "../cdr/writer.js";
import {
  fitsKeyHash,
  KEY_HASH_BYTES,
  type KeyField,
  type KeyHolder,
  keyLayout,
  keyLeaves,
  type KeyOrder,
  orderedFields,
} from "../schema/key-layout.js";
import type { StructType, UnionType } from "../schema/model.js";
import { writeRepresentations } from "../schema/representations.js";
import { lengthCode } from "../schema/sizes.js";
import type { KeyDialect } from "./codec.js";
import { completeValue, discriminatorOf, memberOf } from "./complete.js";
import type { KeyMember } from "./definition.js";
import { wrongEncoding } from "./payload.js";

/** With the type's usual headers, or the bare leaves in some order. */
type Form = "framed" | KeyOrder;

/** Apart from the samples' scratch, so that asking for a sample's instance leaves its payload alone. */
const scratch = /* @__PURE__ */ new ScratchSlot();

/** Serializes the key of one type. Its methods throw `Fault`s. */
export class KeyCodec {
  private readonly layout: KeyHolder;
  private readonly members: ReadonlyMap<string, KeyMember>;
  private readonly hashed: Readonly<Record<KeyDialect, boolean>>;
  private readonly usesXcdr2: boolean;

  constructor(type: StructType | UnionType, members: readonly KeyMember[]) {
    this.layout = keyLayout(type);
    this.members = new Map(members.map((member) => [member.path, member]));
    this.usesXcdr2 = writeRepresentations(type)[0] === "xcdr2";
    const membersOf = (fields: readonly KeyField[]): KeyField["member"][] => fields.map((field) => field.member);
    this.hashed = {
      xtypes: !fitsKeyHash(membersOf(keyLeaves(this.layout, "id")), "xcdr2"),
      "fastdds-2": !fitsKeyHash(membersOf(this.layout.fields), "fastcdr-1"),
      // It goes by the size of each key, not by the largest.
      "cyclone-0.10": false,
    };
  }

  /** The payload of a disposal. It is valid until the next use of any key. */
  serialize(key: unknown, xcdr2: boolean, dialect: KeyDialect): Uint8Array {
    const out = scratch.open(encodingOf(this.layout.type.extensibility, xcdr2), true);
    this.write(out, this.layout, key, dialect === "cyclone-0.10" ? dialect : "framed", "");
    return scratch.close(out).bytes.subarray(0, out.length);
  }

  /** Equal for equal keys. */
  text(key: unknown): string {
    const { buffer, length } = this.serialize(key, true, "xtypes");
    return Buffer.from(buffer, 0, length).toString("latin1", HEADER_BYTES);
  }

  hash(key: unknown, dialect: KeyDialect): Uint8Array {
    const xcdr2 = dialect === "xtypes" || (dialect === "cyclone-0.10" && this.usesXcdr2);
    const out = scratch.open(xcdr2 ? CDR2 : CDR, false);
    if (dialect === "fastdds-2") this.writeWholeMembers(out, key);
    else this.write(out, this.layout, key, dialect === "xtypes" ? "id" : dialect, "");
    const bytes = out.bytes.subarray(HEADER_BYTES, out.position);
    scratch.close(out);
    const hash = new Uint8Array(KEY_HASH_BYTES);
    hash.set(this.hashed[dialect] || bytes.length > KEY_HASH_BYTES ? createHash("md5").update(bytes).digest() : bytes);
    return hash;
  }

  /** A member that is absent is an error here: its default would name the wrong instance. */
  deserialize(input: Reader, length: number, dialect: KeyDialect): unknown {
    if (this.layout.fields.length === 0) return {};
    input.open(0, length, false);
    const key = this.read(input, this.layout, this.formOf(input, dialect), "");
    const rest = input.bytes.subarray(input.position + (-input.position & 3), input.end);
    if (rest.some((byte) => byte !== 0)) throw new Fault("holds more than a key");
    return key;
  }

  private formOf({ encoding, xcdr2 }: Reader, dialect: KeyDialect): Form {
    const { extensibility } = this.layout.type;
    const isUsual = encoding === encodingOf(extensibility, xcdr2);
    if (!isUsual && encoding !== CDR && encoding !== CDR2) throw wrongEncoding(encoding, extensibility);
    // Cyclone DDS 0.10 labels a key as it does a sample, but writes no headers.
    if (dialect === "cyclone-0.10") return dialect;
    return isUsual ? "framed" : "declared";
  }

  private write(out: Writer, holder: KeyHolder, value: unknown, form: Form, at: Step): void {
    try {
      const { type } = holder;
      const extensibility = form === "framed" ? type.extensibility : "final";
      const checked = object(value);
      const header = extensibility === "final" ? 0 : out.openDelimited();
      for (const field of orderedFields(holder, form === "framed" ? "declared" : form)) {
        const { id, name, mustUnderstand } = field.member;
        const part = type.kind === "union" ? discriminatorOf(type, checked) : memberOf(checked, name);
        if (extensibility === "mutable") out.openMember(id, lengthCode(field.member.type), mustUnderstand);
        if (field.holder) this.write(out, field.holder, part, form, name);
        else this.members.get(field.path)!.write(out, part);
        if (extensibility === "mutable") out.closeMember();
      }
      if (extensibility === "mutable") out.closeMembers(header);
      else if (extensibility === "appendable") out.closeDelimited(header);
    } catch (error) {
      throw within(error, at);
    }
  }

  /** Fast DDS 2.9 hashes all of a nested struct. What a bare key lacks of it takes its default. */
  private writeWholeMembers(out: Writer, key: unknown): void {
    out.legacy = true;
    const { type, fields } = this.layout;
    if (type.kind === "union") return this.write(out, this.layout, key, "declared", "");
    for (const { member, path, holder } of fields) {
      const part = memberOf(object(key), member.name);
      const whole = holder ? completeValue(member.type, part, "lenient", member.name) : part;
      this.members.get(path)!.write(out, whole);
    }
  }

  private read(input: Reader, holder: KeyHolder, form: Form, at: Step): object {
    try {
      const key = {};
      const readField = ({ member: { name }, path, holder: inner }: KeyField): void =>
        define(key, name, inner ? this.read(input, inner, form, name) : this.members.get(path)!.read(input));
      const extensibility = form === "framed" ? holder.type.extensibility : "final";
      if (extensibility === "mutable") {
        for (const list = new MemberList(input, []); list.next();) {
          const field = holder.fields.find(({ member }) => member.id === list.id);
          if (field) readField(field);
          else list.skip();
        }
      } else {
        const outerEnd = extensibility === "appendable" ? input.openDelimited() : undefined;
        for (const field of orderedFields(holder, form === "framed" ? "declared" : form)) readField(field);
        if (outerEnd !== undefined) input.closeDelimited(outerEnd);
      }
      const missing = holder.fields.find(({ member }) => own(key, member.name) === undefined);
      if (missing) throw new Fault("is missing", missing.member.name);
      return key;
    } catch (error) {
      throw within(error, at);
    }
  }
}
