/** A range of a buffer that others may share. */
export interface Payload {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

export const NO_BYTES = new Uint8Array(0);

/** Below this, a loop beats making a view for `set`. */
const SHORT_COPY_BYTES = 48;

export function copyBytes(source: Uint8Array, start: number, end: number, target: Uint8Array, at: number): void {
  if (end - start > SHORT_COPY_BYTES) target.set(sliceView(source, start, end), at);
  else for (let from = start; from < end; from++) target[at++] = source[from]!;
}

/** Like `subarray`, but quicker, and never a `Buffer`. */
export function sliceView(bytes: Uint8Array, start: number, end: number): Uint8Array {
  return new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start);
}

export function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

export function toHex(bytes: Uint8Array, start = 0, end = bytes.length): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset + start, end - start).toString("hex");
}

export function fromHex(hex: string): Uint8Array {
  return Buffer.from(hex, "hex");
}
