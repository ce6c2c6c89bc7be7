// The serialized key of a discovery sample, which goes with a departure.
import type { Guid } from "../core/guid.js";
import { PID } from "./parameter-ids.js";
import { ParameterList, ParameterListWriter } from "./parameter-list.js";

export function encodeGuidKey(kind: "participant" | "endpoint", guid: Guid): Uint8Array {
  const list = new ParameterListWriter();
  list.add(kind === "participant" ? PID.PARTICIPANT_GUID : PID.ENDPOINT_GUID).guid(guid);
  return list.finish();
}

/** It takes a whole announcement too. An endpoint's also names its participant, so the endpoint is looked for first. */
export function decodeGuidKey(payload: Uint8Array): Guid {
  const list = new ParameterList(payload, [PID.DOMAIN_TAG]);
  return (
    list.find(PID.ENDPOINT_GUID) ??
    list.find(PID.KEY_HASH) ??
    list.require(PID.PARTICIPANT_GUID, "the GUID")
  ).guid();
}
