import fs from "node:fs";

const FILE_HEADER_BYTES = 24;
const RECORD_HEADER_BYTES = 16;
const ETHERNET_HEADER_BYTES = 14;
const UDP_HEADER_BYTES = 8;

/** The UDP payloads in a little-endian pcap file of Ethernet frames with unfragmented IPv4, as loopback gives. */
export function udpPayloads(file: string | URL): Uint8Array[] {
  const bytes = fs.readFileSync(file);
  if (bytes.readUInt32LE(0) >>> 16 !== 0xa1b2 || bytes.readUInt32LE(20) !== 1) {
    throw new Error(`${file} is not a little-endian pcap file of Ethernet frames`);
  }
  const payloads: Uint8Array[] = [];
  for (let offset = FILE_HEADER_BYTES; offset < bytes.length;) {
    const start = offset + RECORD_HEADER_BYTES;
    offset = start + bytes.readUInt32LE(offset + 8);
    const ip = bytes.subarray(start + ETHERNET_HEADER_BYTES, offset);
    if (bytes.readUInt16BE(start + 12) !== 0x0800 || ip[9] !== 17) continue;
    const udp = ip.subarray((ip[0] & 0x0f) * 4);
    payloads.push(new Uint8Array(udp.subarray(UDP_HEADER_BYTES, udp.readUInt16BE(4))));
  }
  return payloads;
}
