// The values of each enumerated policy, weakest first. For all but representations that is also the order on the wire.
import type {
  DestinationOrder,
  Durability,
  Liveliness,
  Ownership,
  Presentation,
  Reliability,
  Representation,
} from "./policies.js";

export type EndpointKind = "writer" | "reader";

export const RELIABILITIES: readonly Reliability[] = ["best-effort", "reliable"];
export const DURABILITIES: readonly Durability[] = ["volatile", "transient-local", "transient", "persistent"];
export const LIVELINESSES: readonly Liveliness[] = ["automatic", "manual-by-participant", "manual-by-topic"];
export const OWNERSHIPS: readonly Ownership[] = ["shared", "exclusive"];
export const DESTINATION_ORDERS: readonly DestinationOrder[] = ["by-reception-timestamp", "by-source-timestamp"];
export const ACCESS_SCOPES: readonly Presentation["accessScope"][] = ["instance", "topic", "group"];
export const REPRESENTATIONS: readonly Representation[] = ["xcdr1", "xcdr2"];
