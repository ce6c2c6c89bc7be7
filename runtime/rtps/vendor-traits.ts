import type { PartitionDialect } from "../qos/partitions.js";
import type { KeyDialect } from "../types/codec.js";
import type { ParticipantData } from "../wire/participant-data.js";
import { VENDOR_CYCLONE, VENDOR_DDSGEN, VENDOR_FAST_DDS } from "../wire/vendors.js";
import type { TypeAudience } from "../xtypes/own-type.js";

/** The ways in which a peer's implementation makes us behave differently. */
export interface VendorTraits {
  readonly isDdsgen: boolean;
  /** Cyclone DDS applies a HEARTBEAT or GAP to all its readers of the writer, whichever is addressed. */
  readonly readersShareStream: boolean;
  /** Its writers keep their history from volatile readers. Those of Cyclone DDS offer it. */
  readonly withholdsHistory: boolean;
  /** Fast DDS sends a first HEARTBEAT only for an ACKNACK with base 0, which Cyclone DDS calls malformed. */
  readonly greetsWithBaseZero: boolean;
  /** Fast DDS answers a HEARTBEAT after 5 ms, and all that came meanwhile with the same ACKNACK. */
  readonly poolsAnswers: boolean;
  /** Cyclone DDS asks for the same sample or fragment again only after 100 ms. */
  readonly isSlowToAskAgain: boolean;
  /** Fast DDS 2.9 matches whatever the representation, then aborts on XCDR2. */
  readonly checksRepresentation: boolean;
  /** Fast DDS takes a key payload of under 20 bytes for a hash, and its readers take only XCDR1 by default. */
  readonly isFastDds: boolean;
  /** Cyclone DDS keeps the partitions, deadline and latency budget that it first heard of an endpoint. */
  readonly ignoresQosChanges: boolean;
  readonly keyDialect: KeyDialect;
  /** Undefined for a peer that is told nothing of types, and is matched by their names. */
  readonly typeAudience: TypeAudience | undefined;
  readonly partitionDialect: PartitionDialect;
}

export function traitsOf({
  vendorId,
  protocolVersion,
  productVersion,
}: Pick<ParticipantData, "vendorId" | "protocolVersion" | "productVersion">): VendorTraits {
  const isDdsgen = vendorId === VENDOR_DDSGEN;
  const isCyclone = vendorId === VENDOR_CYCLONE;
  const isFastDds = vendorId === VENDOR_FAST_DDS;
  let keyDialect: KeyDialect = "xtypes";
  if (isCyclone && protocolVersion < 0x0205) keyDialect = "cyclone-0.10";
  if (isFastDds && (productVersion ?? "2.").startsWith("2.")) keyDialect = "fastdds-2";
  let typeAudience: TypeAudience | undefined = isDdsgen ? "ddsgen" : undefined;
  if (isCyclone && productVersion?.startsWith("0.10.")) typeAudience = "cyclone-0.10";
  if (isCyclone && Number.parseInt(productVersion ?? "") >= 11) typeAudience = "cyclone-11";
  return {
    isDdsgen,
    readersShareStream: isCyclone,
    withholdsHistory: isDdsgen || isFastDds,
    greetsWithBaseZero: isFastDds,
    poolsAnswers: isFastDds,
    isSlowToAskAgain: isCyclone,
    checksRepresentation: isDdsgen || isCyclone,
    isFastDds,
    ignoresQosChanges: isCyclone,
    keyDialect,
    typeAudience,
    partitionDialect: isCyclone ? "cyclone" : isFastDds ? "fast-dds" : "standard",
  };
}
