// The samples of peer.idl. Every member follows from a key, a sequence number and a size.
import { isDeepStrictEqual } from "node:util";
import { KeyedSeq } from "../generated/index.js";
import { Extensible, Keyless, Mutable, Named, Sample } from "../generated/peer/index.js";

export interface Identity {
  key: number;
  seq: number;
  size: number;
}

const NAME_PREFIX = "an-instance-with-a-long-name-";

const point = (n: number) => ({ x: n + 0.25, y: (n % 1000) / 2 + 1, z: (n % 1000) - 500 });
const listOf = <T>(length: number, element: (index: number) => T) => Array.from({ length }, (_, i) => element(i));

function makeSample({ key, seq, size }: Identity): Sample {
  const payload = new Uint8Array(size);
  for (let i = 0; i < size; i++) payload[i] = i + Math.floor(i / 251) + seq;
  return {
    id: key,
    seq,
    flag: seq % 2 === 1,
    small: (seq * 7 + key) & 0xff,
    letter: String.fromCharCode(97 + (seq % 26)),
    big: -BigInt(seq % 1000) * 9007199254740993n - BigInt(key),
    mode: (["IDLE", "ACTIVE", "FAULT"] as const)[seq % 3],
    track: { label: `track-${seq}-é€`, origin: point(seq), path: listOf(seq % 4, (i) => point(seq + i + 1)) },
    tags: listOf(seq % 3, (i) => "abcd".slice((seq + i) % 5)),
    grid: listOf(2, (row) => Int32Array.from(listOf(3, (column) => (seq % 1000) * (row * 3 + column) - 7))),
    payload,
  };
}

/** `keyOf` takes a whole sample, or the key that comes with a change of instance state. */
export const SAMPLE_TYPES = {
  Sample: { type: Sample, make: makeSample, keyOf: ({ id }: Sample) => id },
  Named: {
    type: Named,
    make: ({ key, seq }: Identity): Named => ({ seq, name: NAME_PREFIX + key }),
    keyOf: ({ name }: Named) => Number(name.slice(NAME_PREFIX.length)),
  },
  Keyless: { type: Keyless, make: ({ seq }: Identity): Keyless => ({ seq }), keyOf: () => 0 },
  Extensible: {
    type: Extensible,
    make: ({ key, seq }: Identity): Extensible => ({ id: key, seq }),
    keyOf: ({ id }: Extensible) => id,
  },
  Mutable: {
    type: Mutable,
    make: ({ key, seq }: Identity): Mutable => ({ id: key, seq }),
    keyOf: ({ id }: Mutable) => id,
  },
  KeyedSeq: {
    type: KeyedSeq,
    make: ({ key, seq, size }: Identity): KeyedSeq => ({ seq, keyval: key, baggage: new Uint8Array(size).fill(0xee) }),
    keyOf: ({ keyval }: KeyedSeq) => keyval,
  },
};

export type SampleType = (typeof SAMPLE_TYPES)[keyof typeof SAMPLE_TYPES];

/** A received sample's identity, and the first member that differs from what that implies. */
export function inspectSample({ make, keyOf }: SampleType, data: Sample & KeyedSeq & Named) {
  const identity = { key: keyOf(data), seq: data.seq, size: (data.payload ?? data.baggage)?.length ?? 0 };
  const expected = make(identity);
  const wrong = Object.keys({ ...expected, ...data }).find((name) => !isDeepStrictEqual(data[name], expected[name]));
  return { ...identity, wrong: wrong ?? "" };
}
