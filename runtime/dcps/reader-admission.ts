// What a writer decides about the readers that it has matched.
import type { Scheduler } from "../core/scheduler.js";
import type { Discovery } from "../discovery/discovery.js";
import type { EndpointProxy } from "../discovery/proxies.js";
import type { WriterHistory } from "../history/writer-history.js";

/**
 * The first of the held samples that a newly discovered reader is owed. On this host we share its clock, and can
 * leave out what was written before it was created. Elsewhere it gets them all, since clocks differ.
 */
export function firstOwed(history: WriterHistory, reader: EndpointProxy, scheduler: Scheduler): number {
  const createdAtMs = (reader.createdAtMs ?? -Infinity) - scheduler.wallClockOffsetMs;
  if (!reader.participant.isOnThisHost || createdAtMs > scheduler.nowMs + SAME_CLOCK_TOLERANCE_MS) return history.first;
  let change = history.from(history.first);
  while (change && change.writtenAtMs < createdAtMs) change = history.from(change.sequenceNumber + 1);
  return change?.sequenceNumber ?? history.last + 1;
}

/** Past this, the announcement's timestamp is not from our clock after all. */
const SAME_CLOCK_TOLERANCE_MS = 5;

/** Multicast reaches readers that we have not matched, and XCDR2 would crash some of those. */
export function mayMulticast(discovery: Discovery, writer: EndpointProxy): boolean {
  const representation = writer.data.qos.representation[0]!;
  for (const reader of discovery.matcher.counterparts(writer)) {
    if (!reader.data.qos.representation.includes(representation)) return false;
  }
  return representation === "xcdr1" || discovery.peers.all.every(({ traits }) => traits.checksRepresentation);
}
