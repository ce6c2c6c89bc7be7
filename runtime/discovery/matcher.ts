import type { EndpointKind } from "../qos/kinds.js";
import { mismatchesOf, partitionMismatch, type Mismatch } from "./mismatch.js";
import type { LossReason } from "./peer-table.js";
import type { EndpointProxy, ParticipantProxy } from "./proxies.js";
import { typeVerdict } from "./type-verdict.js";

/** What one of our writers or readers is told about those of the other kind on its topic. */
export interface MatchListener {
  matched(other: EndpointProxy): void;
  unmatched(other: EndpointProxy, reason: LossReason | "qos-changed"): void;
  refused(other: EndpointProxy, mismatches: readonly Mismatch[]): void;
  /** We refuse the other for causes that its own side may not see. It ends before `matched`, or when the other leaves. */
  refusingAlone?(other: EndpointProxy, isRefusing: boolean): void;
  /** The verdict waits for the other's type. The wait ends after `matched` or `refused`, or when the other leaves. */
  waiting?(other: EndpointProxy, isWaiting: boolean): void;
  /** The other side goes by our former QoS, and cannot be made to see the change. */
  misjudgedBy(other: EndpointProxy): void;
}

interface Own {
  readonly listener: MatchListener;
  /** The causes last reported for each other endpoint; empty for a match. */
  readonly verdicts: Map<EndpointProxy, string>;
  readonly undecided: Set<EndpointProxy>;
}

type TopicEndpoints = Record<EndpointKind, Set<EndpointProxy>>;

const OTHER_KIND = { writer: "reader", reader: "writer" } as const;

/** Pairs our endpoints with all others, our own included, by topic, type and QoS. */
export class Matcher {
  readonly #topics = new Map<string, TopicEndpoints>();
  readonly #own = new Map<EndpointProxy, Own>();
  readonly #prepare: (ours: EndpointProxy, theirs: EndpointProxy) => void;

  /** `prepare` is called before each verdict on a remote endpoint that shares a partition with ours. */
  constructor(prepare: (ours: EndpointProxy, theirs: EndpointProxy) => void) {
    this.#prepare = prepare;
  }

  /** Those of the other kind with the same topic name. */
  counterparts({ kind, data }: EndpointProxy): Iterable<EndpointProxy> {
    return this.#topics.get(data.topicName)?.[OTHER_KIND[kind]] ?? [];
  }

  listenerOf(endpoint: EndpointProxy): MatchListener | undefined {
    return this.#own.get(endpoint)?.listener;
  }

  matchesIn(endpoint: EndpointProxy, peer: ParticipantProxy): EndpointProxy[] {
    const verdicts = [...(this.#own.get(endpoint)?.verdicts ?? [])];
    return verdicts.flatMap(([other, verdict]) => (verdict === "" && other.participant === peer ? [other] : []));
  }

  /** An endpoint of ours comes with its listener. */
  add(endpoint: EndpointProxy, listener?: MatchListener): void {
    const { topicName } = endpoint.data;
    const topic = this.#topics.get(topicName) ?? { writer: new Set(), reader: new Set() };
    this.#topics.set(topicName, topic);
    topic[endpoint.kind].add(endpoint);
    if (listener) this.#own.set(endpoint, { listener, verdicts: new Map(), undecided: new Set() });
    this.reconsider(endpoint);
  }

  reconsider(endpoint: EndpointProxy): void {
    for (const other of this.counterparts(endpoint)) {
      if (!this.#own.has(endpoint) && !this.#own.has(other)) continue;
      const [writer, reader] = endpoint.kind === "writer" ? [endpoint, other] : [other, endpoint];
      const [ours, theirs] = this.#own.has(endpoint) ? [endpoint, other] : [other, endpoint];
      const needsTypes =
        !this.#own.has(theirs) && writer.isKeyed === reader.isKeyed && !partitionMismatch(writer, reader);
      if (needsTypes) this.#prepare(ours, theirs);
      const isWaiting = needsTypes && typeVerdict(writer, reader).kind === "pending";
      if (!isWaiting) {
        const mismatches = mismatchesOf(writer, reader);
        this.#apply(endpoint, other, mismatches);
        this.#apply(other, endpoint, mismatches);
      }
      this.#wait(ours, theirs, isWaiting);
    }
  }

  remove(endpoint: EndpointProxy, reason: LossReason): void {
    const { topicName } = endpoint.data;
    for (const other of this.counterparts(endpoint)) {
      this.#separate(other, endpoint, reason);
      this.#separate(endpoint, other, reason);
    }
    this.#own.delete(endpoint);
    const topic = this.#topics.get(topicName)!;
    topic[endpoint.kind].delete(endpoint);
    if (topic.writer.size + topic.reader.size === 0) this.#topics.delete(topicName);
  }

  #apply(endpoint: EndpointProxy, other: EndpointProxy, mismatches: readonly Mismatch[]): void {
    const own = this.#own.get(endpoint);
    if (!own) return;
    const before = own.verdicts.get(other);
    const verdict = mismatches.map(({ cause, incompatibility }) => incompatibility?.policy ?? cause).join();
    own.verdicts.set(other, verdict);
    own.listener.refusingAlone?.(other, verdict !== "" && mismatches.every(mayGoUnseen));
    if (verdict === "") return before === "" ? undefined : own.listener.matched(other);
    if (before === "") own.listener.unmatched(other, "qos-changed");
    // Different partitions are a choice, not a fault, and hide any other difference.
    if (verdict !== before && mismatches[0]!.cause !== "partition") own.listener.refused(other, mismatches);
  }

  #separate(endpoint: EndpointProxy, other: EndpointProxy, reason: LossReason): void {
    const own = this.#own.get(endpoint);
    if (own?.verdicts.get(other) === "") own.listener.unmatched(other, reason);
    own?.verdicts.delete(other);
    own?.listener.refusingAlone?.(other, false);
    this.#wait(endpoint, other, false);
  }

  #wait(endpoint: EndpointProxy, other: EndpointProxy, isWaiting: boolean): void {
    const own = this.#own.get(endpoint);
    if (!own || own.undecided.has(other) === isWaiting) return;
    if (isWaiting) own.undecided.add(other);
    else own.undecided.delete(other);
    own.listener.waiting?.(other, isWaiting);
  }
}

/** A peer may know no more of our type than its name, and Fast DDS 2.9 does not compare representations. */
function mayGoUnseen({ cause, incompatibility }: Mismatch): boolean {
  return cause === "type" || incompatibility?.policy === "representation";
}
