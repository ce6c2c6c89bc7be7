import { Buffer, constants, isUtf8 } from "node:buffer";
import { Fault, mismatch, type Step } from "./fault.js";
import { endsEarly, type Reader } from "./reader.js";
import type { Writer } from "./writer.js";

/** Up to this length a loop is quicker than a call into native code. */
const SHORT_LENGTH = 32;

/** NUL would end the string in C, and UTF-8 cannot spell half a surrogate pair. */
const NOT_IN_STRING = /[\0\p{Surrogate}]/u;

function overBound(length: number, unit: string, bound: number): string {
  return `has ${length} ${unit}, over its bound of ${bound}`;
}

/** Writes a `string`. Its bound counts UTF-8 bytes. */
export function writeString(out: Writer, value: unknown, at: Step, bound = Infinity): void {
  if (value === repeated.text && repeated.text.length <= bound) writeRepeated(out);
  else writeAnyString(out, value, at, bound);
}

/** A frame name or key tends to be the same in sample after sample, and words are quicker to copy than characters. */
const repeated = { text: "", candidate: "", words: /* @__PURE__ */ new Int32Array(SHORT_LENGTH / 4 + 1) };

function writeRepeated(out: Writer): void {
  const { text, words } = repeated;
  const size = text.length + 1;
  const offset = out.reserve(4, size + 7);
  const { view } = out;
  view.setUint32(offset, size, out.littleEndian);
  for (let at = 0; at < size; at += 4) view.setInt32(offset + 4 + at, words[at >> 2]!, true);
  out.position -= 3;
}

function noteAscii(text: string): void {
  if (text !== repeated.candidate) return void (repeated.candidate = text);
  repeated.text = text;
  repeated.words.fill(0);
  for (let at = 0; at < text.length; at++) repeated.words[at >> 2]! |= text.charCodeAt(at) << ((at & 3) * 8);
}

function writeAnyString(out: Writer, value: unknown, at: Step, bound: number): void {
  if (typeof value !== "string") throw mismatch("a string", value, at);
  let length = value.length;
  const offset = out.reserve(4, length + 5) + 4;
  if (length > SHORT_LENGTH || !copyAscii(value, out.bytes, offset)) length = copyUtf8(value, out, offset, at);
  else noteAscii(value);
  if (length > bound) throw new Fault(overBound(length, "bytes", bound), at);
  out.view.setUint32(offset - 4, length + 1, out.littleEndian);
  out.bytes[offset + length] = 0;
}

function copyAscii(text: string, bytes: Uint8Array, offset: number): boolean {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === 0 || code > 0x7f) return false;
    bytes[offset + index] = code;
  }
  return true;
}

function copyUtf8(text: string, out: Writer, offset: number, at: Step): number {
  const length = Buffer.byteLength(text);
  if (length === text.length ? text.includes("\0") : NOT_IN_STRING.test(text)) {
    throw new Fault("must hold neither NUL nor half of a surrogate pair", at);
  }
  out.reserve(1, length - text.length);
  return Buffer.from(out.buffer, offset, length).write(text);
}

/** Reads a `string`. */
export function readString(input: Reader, at: Step, bound = Infinity): string {
  const size = input.uint32();
  // Fast CDR writes a null pointer so.
  if (size === 0) return "";
  if (size > input.end - input.position) throw endsEarly(at);
  const { bytes, position } = input;
  const length = size - 1;
  input.position = position + size;
  if (bytes[position + length] !== 0) throw new Fault("does not end with NUL", at);
  if (length > bound) input.reject(overBound(length, "bytes", bound), at);
  if (length > SHORT_LENGTH) return utf8(input.view, position, length, at);
  return recentAscii(bytes, position, length) ?? utf8(input.view, position, length, at);
}

/** Frame names and keys come again and again, and comparing is quicker than making a string. */
const recent: string[] = /* @__PURE__ */ new Array<string>(256).fill("");

function recentAscii(bytes: Uint8Array, start: number, length: number): string | undefined {
  const slot = (length + 31 * bytes[start]! + 7 * bytes[start + (length >> 1)]! + bytes[start + length - 1]!) & 0xff;
  const known = recent[slot]!;
  if (known.length === length) {
    let index = 0;
    while (index < length && known.charCodeAt(index) === bytes[start + index]) index++;
    if (index === length) return known;
  }
  const text = ascii(bytes, start, length);
  if (text !== undefined) recent[slot] = text;
  return text;
}

function ascii(bytes: Uint8Array, start: number, length: number): string | undefined {
  const end = start + length;
  for (let index = start; index < end; index++) {
    if (bytes[index] === 0 || bytes[index]! > 0x7f) return undefined;
  }
  let text = "";
  let index = start;
  for (; index + 4 <= end; index += 4) {
    text += String.fromCharCode(bytes[index]!, bytes[index + 1]!, bytes[index + 2]!, bytes[index + 3]!);
  }
  for (; index < end; index++) text += String.fromCharCode(bytes[index]!);
  return text;
}

function utf8(view: DataView, start: number, length: number, at: Step): string {
  const bytes = Buffer.from(view.buffer, view.byteOffset + start, length);
  if (length > constants.MAX_STRING_LENGTH) throw new Fault("is longer than a JavaScript string can be", at);
  const text = bytes.toString();
  if (text.includes("\ufffd") && !isUtf8(bytes)) throw new Fault("is not UTF-8", at);
  if (text.includes("\0")) throw new Fault("has NUL before its end", at);
  return text;
}

/** Cuts a `string` to its bound, between characters. */
export function trimString(text: string, bound: number): string {
  if (Buffer.byteLength(text) <= bound) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bound)).read);
}

/** Cuts a `wstring` to its bound, between characters. */
export function trimWideString(text: string, bound: number): string {
  return text.slice(0, (text.codePointAt(bound - 1) ?? 0) > 0xffff ? bound - 1 : bound);
}

/** Writes a `wchar`. */
export function writeWideChar(out: Writer, value: unknown, at: Step): void {
  if (typeof value !== "string" || value.length !== 1) throw mismatch("one UTF-16 code unit", value, at);
  if (out.legacy) return out.uint32(value.charCodeAt(0));
  const offset = out.reserve(2, 2);
  out.view.setUint16(offset, value.charCodeAt(0), out.littleEndian);
}

/** Reads a `wchar`. */
export function readWideChar(input: Reader, at: Step): string {
  const code = input.legacy ? input.uint32() : input.view.getUint16(input.take(2, 2), input.littleEndian);
  if (code > 0xffff) throw new Fault("is more than one UTF-16 code unit", at);
  return String.fromCharCode(code);
}

/** Writes a `wstring`. Its bound counts UTF-16 code units. */
export function writeWideString(out: Writer, value: unknown, at: Step, bound = Infinity): void {
  if (typeof value !== "string") throw mismatch("a string", value, at);
  if (value.length > bound) throw new Fault(overBound(value.length, "code units", bound), at);
  if (value.includes("\0")) throw new Fault("must not hold NUL", at);
  if (out.legacy) {
    const characters = [...value];
    out.uint32(characters.length);
    for (const character of characters) out.uint32(character.codePointAt(0)!);
    return;
  }
  const size = 2 * value.length;
  out.uint32(size);
  const offset = out.reserve(2, size);
  const units = Buffer.from(out.buffer, offset, size);
  units.write(value, "utf16le");
  if (!out.littleEndian) units.swap16();
}

/** Reads a `wstring`. */
export function readWideString(input: Reader, at: Step, bound = Infinity): string {
  const length = input.uint32();
  const text = input.legacy ? utf32(input, length, at) : utf16(input, length, at);
  if (text.includes("\0")) throw new Fault("holds NUL", at);
  if (text.length > bound) input.reject(overBound(text.length, "code units", bound), at);
  return text;
}

function utf16(input: Reader, size: number, at: Step): string {
  if (size % 2 !== 0) throw new Fault("has an odd number of bytes", at);
  if (size / 2 > constants.MAX_STRING_LENGTH) throw new Fault("is longer than a JavaScript string can be", at);
  const units = Buffer.from(input.view.buffer, input.view.byteOffset + input.take(2, size), size);
  return (input.littleEndian ? units : Buffer.from(units).swap16()).toString("utf16le");
}

function utf32(input: Reader, count: number, at: Step): string {
  let text = "";
  for (let index = 0; index < count; index++) {
    const code = input.uint32();
    if (code > 0x10ffff) throw new Fault("is not Unicode", at);
    text += String.fromCodePoint(code);
  }
  return text;
}
