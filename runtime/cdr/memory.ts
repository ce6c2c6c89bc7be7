// The writers and the reader that all codecs share, since making a buffer costs more than filling it.
// A writer in use is out of its slot: a getter in a sample may itself encode, and one that throws leaves no state.
import { markAsUntransferable } from "node:worker_threads";
import { Reader } from "./reader.js";
import { Writer } from "./writer.js";

const SCRATCH_BYTES = 4096;
/** A scratch buffer that has grown past this is left to the garbage collector. */
const MAX_KEPT_BYTES = 8 << 20;
/** The most of a caller's memory that a reader holds on to between payloads. */
const MAX_HELD_BYTES = 65_536;
const POOL_BYTES = 65_536;
/** A pool with less room than this is not used again. */
const MIN_POOL_ROOM_BYTES = 256;
/** Up to this size, copying a payload is quicker than making a `DataView` of it. */
const COPIED_BYTES = 1024;

/** Memory for one payload at a time. */
export class ScratchSlot {
  private writer: Writer | undefined;

  open(encoding: number, littleEndian: boolean): Writer {
    const writer = this.writer ?? new Writer(SCRATCH_BYTES);
    this.writer = undefined;
    writer.open(0, encoding, littleEndian);
    return writer;
  }

  /** The payload stays valid until the next `open`. */
  close(writer: Writer): Writer {
    writer.close();
    if (writer.bytes.length <= MAX_KEPT_BYTES) this.writer = writer;
    return writer;
  }
}

let pool: Writer | undefined;

/** Starts a payload that the application keeps. Small ones are cut from one buffer, as Node.js does for `Buffer`. */
export function openPooled(encoding: number, littleEndian: boolean): Writer {
  const writer = pool ?? newPool();
  pool = undefined;
  writer.open(writer.position + (writer.position & 4), encoding, littleEndian);
  return writer;
}

export function closePooled(writer: Writer): Uint8Array {
  writer.close();
  if (writer.position <= POOL_BYTES - MIN_POOL_ROOM_BYTES) pool = writer;
  return new Uint8Array(writer.buffer, writer.start, writer.length);
}

function newPool(): Writer {
  const writer = new Writer(POOL_BYTES);
  // Transferring one payload to a worker must not take the others with it.
  markAsUntransferable(writer.buffer);
  return writer;
}

/** Decoding runs no code of the application's, so two readers are enough: one over copies, and one over anything. */
let copying: Reader | undefined;
let roaming: Reader | undefined;

function copyingReader(): Reader {
  if (copying !== undefined) return copying;
  const bytes = new Uint8Array(COPIED_BYTES);
  return (copying = new Reader(bytes, new DataView(bytes.buffer)));
}

/** A reader over the given memory. */
export function borrowReader(bytes: Uint8Array, view: DataView, pooled: boolean): Reader {
  const reader = (roaming ??= new Reader(bytes, view));
  reader.bytes = bytes;
  reader.view = view;
  reader.pooled = pooled;
  return reader;
}

/** A reader over a payload that starts at 0. */
export function borrowReaderOf(payload: Uint8Array): Reader {
  const { length } = payload;
  if (length > COPIED_BYTES)
    return borrowReader(payload, new DataView(payload.buffer, payload.byteOffset, length), false);
  const reader = copyingReader();
  if (length > 0) reader.bytes.set(payload);
  return reader;
}

/** Lets go of the memory that a reader was given, if it is large. */
export function returnReader(reader: Reader): void {
  if (reader.bytes.length > MAX_HELD_BYTES) roaming = undefined;
}
