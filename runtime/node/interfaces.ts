import fs from "node:fs";
import os from "node:os";
import { DdsError } from "../core/errors.js";

export const LOOPBACK_ADDRESS = "127.0.0.1";

/** One IPv4 address of an interface that is up. */
export interface NetworkInterface {
  readonly name: string;
  readonly address: string;
  readonly netmask: string;
  readonly loopback: boolean;
  readonly mtuBytes: number;
}

const TUNNEL = /^(u?tun|tap|wg|ppp|tailscale|zt|ipsec)/;
// Not "veth": the end of such a pair that has an address is a container's real interface.
const CONTAINER_BRIDGE =
  /^(docker|br-[0-9a-f]{12}$|podman|cni|flannel|cali|cilium|kube|weave|lx[cd]br|incusbr|virbr|vmnet|vboxnet|bridge1\d\d|vEthernet|VMware|VirtualBox)/;

export function listInterfaces(): NetworkInterface[] {
  return Object.entries(os.networkInterfaces()).flatMap(([name, addresses = []]) =>
    addresses
      .filter(({ family }) => family === "IPv4")
      .map(({ address, netmask, mac, internal }) => ({
        name,
        address,
        netmask,
        loopback: address.startsWith("127."),
        mtuBytes: mtuOf(name.replace(/:.*/, ""), mac) ?? (internal ? 65_536 : 1500),
      })),
  );
}

/** Node.js does not tell the MTU; Linux does, in two places. */
function mtuOf(device: string, mac: string): number | undefined {
  // sysfs shows the network namespace that mounted it, which is ours if the hardware address is the same.
  const sysfsIsOurs = /[^0:]/.test(mac) && readSetting(`/sys/class/net/${device}/address`) === mac;
  const file = sysfsIsOurs ? `/sys/class/net/${device}/mtu` : `/proc/sys/net/ipv6/conf/${device}/mtu`;
  return Number(readSetting(file)) || undefined;
}

function readSetting(file: string): string | undefined {
  try {
    return fs.readFileSync(file, "utf8").trim();
  } catch {
    return undefined;
  }
}

/** The interfaces that `wanted` names, or else all those of the best kind present. */
export function selectInterfaces(present: readonly NetworkInterface[], wanted?: readonly string[]): NetworkInterface[] {
  if (present.length === 0) throw new DdsError("NETWORK", "no network interface is up with an IPv4 address");
  if (wanted) return [...new Set(wanted.map((text) => findInterface(present, text)))];
  const best = Math.min(...present.map(rankOf));
  return firstOfEachName(present.filter((candidate) => rankOf(candidate) === best));
}

export function firstOfEachName(interfaces: readonly NetworkInterface[]): NetworkInterface[] {
  return interfaces.filter(({ name }, index) => interfaces.findIndex((other) => other.name === name) === index);
}

function rankOf({ name, loopback }: NetworkInterface): number {
  if (loopback) return 3;
  if (CONTAINER_BRIDGE.test(name)) return 2;
  return TUNNEL.test(name) ? 1 : 0;
}

function findInterface(present: readonly NetworkInterface[], text: string): NetworkInterface {
  const found = present.find(({ name, address, loopback }) =>
    text === "lo" ? loopback : [name, address].includes(text),
  );
  if (found) return found;
  const known = present.map(({ name, address }) => `${name} (${address})`).join(", ");
  throw new DdsError("NETWORK", `no interface ${JSON.stringify(text)} is up with an IPv4 address; there are ${known}`);
}
