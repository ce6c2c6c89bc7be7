// The writers and the reader that all codecs share, since making a buffer costs more than filling it.
// A writer in use is out of its slot: a getter in a sample may itself encode, and one that throws leaves no state.
import { markAsUntransferable } from "node:worker_threads";
import { Reader } from "./reader.js";
import { Writer } from "./writer.js";

const SCRATCH_BYTES = 4096;
/** A scratch buffer that has grown past this is left to the garbage collector. */
const MAX_KEPT_BYTES = 8 << 20;
const POOL_BYTES = 16_384;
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

let shared: { readonly reader: Reader; readonly bytes: Uint8Array; readonly view: DataView } | undefined;

function sharedReader(): NonNullable<typeof shared> {
  if (shared === undefined) {
    const bytes = new Uint8Array(COPIED_BYTES);
    const view = new DataView(bytes.buffer);
    shared = { reader: new Reader(bytes, view), bytes, view };
  }
  return shared;
}

/** The reader, over the given memory. Decoding runs no code of the application's, so one is enough. */
export function borrowReader(bytes: Uint8Array, view: DataView): Reader {
  const { reader } = sharedReader();
  reader.bytes = bytes;
  reader.view = view;
  return reader;
}

/** The reader, over a payload that starts at 0. */
export function borrowReaderOf(payload: Uint8Array): Reader {
  if (payload.length > COPIED_BYTES) {
    return borrowReader(payload, new DataView(payload.buffer, payload.byteOffset, payload.length));
  }
  const { reader, bytes } = sharedReader();
  if (payload.length > 0) bytes.set(payload);
  return reader;
}

/** Lets go of the memory that the reader was given. */
export function returnReader(): void {
  const { reader, bytes, view } = sharedReader();
  reader.bytes = bytes;
  reader.view = view;
}
