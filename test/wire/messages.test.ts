import { describe, expect, test } from "vitest";
import { MessageBuilder } from "../../runtime/wire/message-builder.js";
import { change, submessagesOf } from "../simulation/scripted-peer.js";
import { udpPayloads } from "./pcap.js";

const PREFIX = "0102030405060708090a0b0c";
const HEADER = `52545053 0205 7473 ${PREFIX}`;
const bytesOf = (hex: string) => new Uint8Array(Buffer.from(hex.replaceAll(" ", ""), "hex"));
const parse = (hex: string) => submessagesOf(bytesOf(HEADER + hex));

describe.each([
  ["cyclone-0.10.2", 40_000],
  ["cyclone-11.0.1", 40_000],
  ["fastdds-2.9.1", 100_000],
])("the capture of %s", (name, largeBytes) => {
  const file = new URL(`../fixtures/captures/${name}.pcap`, import.meta.url);
  const messages = udpPayloads(file)
    .filter((bytes) => Buffer.from(bytes).toString("latin1", 0, 4) === "RTPS")
    .map(submessagesOf);
  const ofUsers = messages.flatMap(({ heard }) => heard).filter(({ writerId }) => (writerId & 0xc0) === 0);

  test("has no datagram that the parser refuses", () => {
    expect(messages.length).toBeGreaterThan(20);
    expect(messages.filter(({ isValid }) => !isValid)).toEqual([]);
  });

  test("holds five samples, a fragmented one, a disposal and an unregistration", () => {
    const data = [
      ...new Map(ofUsers.filter(({ kind }) => kind === "data").map((each) => [each.sequenceNumber, each])).values(),
    ];
    const keys = data.slice(0, 5).map(({ payload }) => new DataView(payload!.buffer).getInt32(4, true));
    expect(keys).toEqual([1, 2, 3, 1, 2]);
    expect(data.slice(5)).toMatchObject([{ statusInfo: 1 }, { statusInfo: 3 }]);
    expect(ofUsers.find(({ kind }) => kind === "dataFrag")).toMatchObject({
      sequenceNumber: 6,
      sampleBytes: largeBytes + 16,
    });
  });
});

describe("the parser", () => {
  const heartbeat = "0701 1c00 00000000 00000102 00000000 01000000 00000000 03000000 05000000";

  test("reads big-endian submessages, and a last one of length 0", () => {
    expect(parse("0600 0000 00000107 00000102 00000001 00000002 00000021 a0000000 80000000 00000009").heard).toEqual([
      expect.objectContaining({
        missing: { base: 2 ** 32 + 2, members: [2, 4, 34].map((n) => 2 ** 32 + n) },
        count: 9,
      }),
    ]);
  });

  test("skips padding, header extensions and vendors' submessages", () => {
    const { heard, isValid } = parse(`0101 0000 0001 0400 00000000 8001 0400 deadbeef ${heartbeat}`);
    expect([isValid, heard]).toMatchObject([true, [{ first: 1, last: 3, count: 5 }]]);
  });

  test.each([
    ["a length past the end", "0701 ff00 00000000"],
    ["a HEARTBEAT from 0", heartbeat.replace("01000000", "00000000")],
    ["a set of 257 bits", `0601 3c00 00000107 00000102 00000000 01000000 01010000 ${"00".repeat(40)}`],
    ["inline QoS without its end", "1503 1800 00001000 00000000 00000102 00000000 01000000 70001000"],
    [
      "fragments past their sample",
      "1601 2400 00001c00 00000000 00000102 00000000 01000000 03000000 01000400 08000000 00000000",
    ],
  ])("stops at %s, and keeps what came before", (_, hex) => {
    expect(parse(heartbeat + hex)).toMatchObject({ isValid: false, heard: [{ kind: "heartbeat" }] });
  });
});

test("every nanosecond survives a reader that rounds the fraction down", () => {
  for (const nanoseconds of [0, 1, 2, 1_953_125, 499_999_999, 500_000_000, 987_654_321, 999_999_999]) {
    const builder = new MessageBuilder(PREFIX);
    builder.data(0, 0x102, change(1, new Uint8Array(4), { nanoseconds }));
    const bytes = builder.finish();
    const fraction = BigInt(new DataView(bytes.buffer).getUint32(28, true));
    expect(Number((fraction * 1_000_000_000n) >> 32n)).toBe(nanoseconds);
    expect(submessagesOf(bytes).heard).toMatchObject([{ nanoseconds }]);
  }
});
