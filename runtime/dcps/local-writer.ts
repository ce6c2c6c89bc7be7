import { NO_BYTES, sliceView } from "../core/bytes.js";
import { DdsError } from "../core/errors.js";
import { entityIdOf } from "../core/guid.js";
import { LINGER_MS, MAX_SAMPLE_BYTES, WAITING_WRITE_BYTES } from "../core/limits.js";
import type { Timer } from "../core/scheduler.js";
import { setTimestamp, type Timestamp } from "../core/time.js";
import type { LossReason } from "../discovery/peer-table.js";
import { pathToEndpoint, type EndpointProxy } from "../discovery/proxies.js";
import type { Settling } from "../discovery/settling.js";
import { CacheChange, type WriterInstance } from "../history/cache-change.js";
import { depthOf, WriterHistory } from "../history/writer-history.js";
import type { EndpointQos } from "../qos/policies.js";
import { ReliableReaderProxy } from "../rtps/reliable-reader-proxy.js";
import { RtpsWriter } from "../rtps/rtps-writer.js";
import type { Topic } from "../types/topic.js";
import { STATUS_DISPOSED, STATUS_UNREGISTERED } from "../wire/submessages.js";
import { Deadlines } from "./deadlines.js";
import type { Bus } from "./bus.js";
import type { WaitOptions } from "./entity.js";
import { LocalEndpoint, type QosLayers } from "./local-endpoint.js";
import { closedError } from "./notifier.js";
import { firstOwed, mayMulticast } from "./reader-admission.js";
import { ReaderWatch } from "./reader-watch.js";
import { Renderer } from "./renderer.js";
import { WaitingWrites, type Write } from "./waiting-writes.js";
import { WriterLiveliness } from "./writer-liveliness.js";

const WRITER_EVENTS = [
  "publicationMatched",
  "offeredIncompatibleQos",
  "inconsistentTopic",
  "offeredDeadlineMissed",
  "livelinessLost",
] as const;

const NO_PAYLOAD = { bytes: NO_BYTES, length: 0 };

/** A DataWriter's behaviour: admits writes to the history, and keeps the promises of its QoS. */
export class LocalWriter extends LocalEndpoint {
  readonly #history: WriterHistory;
  readonly #rtps: RtpsWriter;
  readonly #waiting: WaitingWrites;
  readonly #deadlines: Deadlines<WriterInstance>;
  readonly #liveliness: WriterLiveliness | undefined;
  /** Until it is done, samples are held for readers that exist but have not been discovered. */
  readonly #settling: Settling;
  /** Reliable readers whose match waits for their type, each with the first sample that it would be owed. */
  readonly #undecided = new Map<EndpointProxy, number>();
  readonly #lifespanTimer: Timer;
  readonly #watch: ReaderWatch;
  readonly #now: Timestamp = { seconds: 0, nanoseconds: 0 };
  #ownReaders = 0;
  #isAdmitting = false;

  constructor(bus: Bus, topic: Topic, layers: QosLayers) {
    super(bus, "writer", topic, layers, WRITER_EVENTS);
    const { qos, context, notifier } = this;
    const { scheduler } = context;
    const isDurable = qos.durability !== "volatile" && qos.reliability === "reliable";
    const durableDepth = isDurable ? depthOf(qos.durabilityHistory) : 0;
    const renderer = new Renderer(this.codec, qos.representation[0]!);
    this.#history = new WriterHistory({ depth: depthOf(qos.history), durableDepth, limits: qos.resourceLimits });
    this.#waiting = new WaitingWrites(scheduler, (write) => this.#timeOut(write));
    this.#rtps = new RtpsWriter(context, entityIdOf(this.proxy.data.guid), this.#history, {
      render: (change, reader) => renderer.render(change, reader),
      progressed: () => this.#admitWaiting(),
      mayMulticast: () => mayMulticast(bus.discovery, this.proxy),
    });
    this.#deadlines = new Deadlines(scheduler, qos.deadlineMs, ({ key }) => {
      const totalCount = this.count("offeredDeadlineMissed");
      notifier.post("offeredDeadlineMissed", { totalCount, key: this.codec.keyOf(key) });
    });
    this.#liveliness = WriterLiveliness.of(scheduler, bus.discovery, qos, () => {
      notifier.post("livelinessLost", { totalCount: this.count("livelinessLost") });
    });
    this.#lifespanTimer = scheduler.timer(() => this.#expire());
    this.#watch = new ReaderWatch(this, this.#rtps);
    this.#settling = bus.discovery.settle(["reader"], () => this.#reviewHold());
    if (qos.reliability === "reliable") this.#rtps.isHolding = true;
    else this.#settling.end();
    bus.discovery.join(this.proxy, this, this.codec.source);
  }

  /** `value` is a sample, or with `statusInfo` a key. */
  submit(value: unknown, statusInfo: number, timestamp: Timestamp | undefined): Promise<void> {
    this.checkOpen();
    const { codec, bus } = this;
    const key = statusInfo === 0 ? value : codec.keyOf(value);
    const { bytes, length } = statusInfo === 0 ? codec.serialize(value, this.qos.representation[0]!) : NO_PAYLOAD;
    if (length > MAX_SAMPLE_BYTES) {
      throw new DdsError(
        "OUT_OF_RESOURCES",
        `A sample of ${length} bytes is over the limit of ${MAX_SAMPLE_BYTES >> 20} MiB.`,
      );
    }
    bus.driver.beginWrite();
    const { nowMs, wallClockOffsetMs } = this.context.scheduler;
    if (!timestamp) setTimestamp((timestamp = this.#now), nowMs + wallClockOffsetMs);
    const id = codec.instanceId(key);
    const instance = this.#history.instances.get(id);
    this.#assertLiveliness();
    if (instance && this.#waiting.size === 0 && !this.#history.limitReached(instance, statusInfo)) {
      this.#store(instance, statusInfo, timestamp, bytes, length);
      return bus.driver.endWrite(this.#ownReaders > 0);
    }
    // The payload is copied first, since taking the key overwrites the codec's buffer.
    const payload = sliceView(bytes, 0, length).slice();
    const accepted = this.#enqueue({
      ...timestamp,
      id,
      statusInfo,
      bytes: payload,
      key: instance?.key ?? codec.keyOf(key),
    });
    const paused = bus.driver.endWrite(this.#ownReaders > 0);
    return accepted ?? paused;
  }

  assertLiveliness(): void {
    this.checkOpen();
    this.#assertLiveliness();
    if (this.qos.liveliness === "manual-by-topic") this.#rtps.assertLiveliness();
  }

  waitForAcknowledgments(options?: WaitOptions): Promise<void> {
    const { added } = this.#waiting;
    let target: number | undefined;
    return this.waiters.until(() => {
      if (this.#waiting.added - this.#waiting.size < added) return false;
      target ??= this.#history.last;
      this.#rtps.hurry();
      return target === 0 || (this.#isSettled && this.#rtps.acknowledged >= target);
    }, options);
  }

  async close(): Promise<void> {
    const { driver } = this.bus;
    let hasLingered = false;
    const linger = this.context.scheduler.timer(() => {
      hasLingered = true;
      this.waiters.check();
    });
    await driver.step(() => {
      this.isClosing = true;
      this.#deadlines.change(Infinity, []);
      this.#liveliness?.close();
      if (this.qos.autoDispose) this.#disposeAll();
      linger.after(LINGER_MS);
      return this.waiters.until(() => hasLingered || this.#isDrained());
    });
    driver.step(() => {
      linger.cancel();
      this.#watch.close(this.#waiting.size);
      while (this.#waiting.size > 0) this.#waiting.shift(closedError("writer"));
      this.leave();
      this.#settling.end();
      this.#lifespanTimer.cancel();
      this.#history.expire(Infinity);
      this.#history.instances.clear();
    });
  }

  waiting(reader: EndpointProxy, isWaiting: boolean): void {
    if (isWaiting && reader.data.qos.reliability === "reliable") this.#undecided.set(reader, this.#firstOwed(reader));
    else this.#undecided.delete(reader);
    this.#reviewHold();
  }

  protected connect(reader: EndpointProxy): void {
    const { participant: peer, data } = reader;
    const isReliable = data.qos.reliability === "reliable";
    const [usual, fallback] = this.qos.representation;
    const transcodeTo = data.qos.representation.includes(usual!) ? undefined : fallback;
    if (peer.isOwn) this.#ownReaders++;
    peer.readerMatches++;
    if (isReliable) this.#watch.matched();
    this.#rtps.match({
      ...pathToEndpoint(reader)!,
      guid: data.guid,
      peer,
      isReliable,
      wantsHistory: isReliable && data.qos.durability !== "volatile",
      liveStart: this.#undecided.get(reader) ?? this.#firstOwed(reader),
      transcodeTo,
      multicast: transcodeTo ? undefined : this.bus.discovery.groupOf(reader),
    });
  }

  protected disconnect(reader: EndpointProxy, reason: LossReason | "qos-changed"): void {
    if (reason === "lease-expired") this.#watch.leaseExpired(reader);
    if (reader.participant.isOwn) this.#ownReaders--;
    reader.participant.readerMatches--;
    this.#rtps.unmatch(reader.data.guid);
  }

  protected qosChanged(before: EndpointQos): void {
    // What was written to the old partitions is not for the readers of the new ones.
    if (before.partition.join("\0") !== this.qos.partition.join("\0") && this.#history.last > 0) this.#stopHolding();
    this.#deadlines.change(this.qos.deadlineMs, this.#aliveInstances());
    this.#expire();
  }

  protected override isMutual(reader: EndpointProxy): boolean {
    const proxy = this.#rtps.proxyOf(reader.data.guid);
    return proxy instanceof ReliableReaderProxy ? proxy.hasAnswered : super.isMutual(reader);
  }

  get #isSettled(): boolean {
    return this.#settling.isDone && this.#undecided.size === 0;
  }

  #firstOwed(reader: EndpointProxy): number {
    const isEarly = reader.data.qos.reliability === "reliable" && this.#settling.covers(reader.participant);
    return isEarly ? firstOwed(this.#history, reader, this.context.scheduler) : this.#history.last + 1;
  }

  #reviewHold(): void {
    this.#rtps.isHolding = !this.#isSettled;
    this.#admitWaiting();
  }

  #stopHolding(): void {
    this.#undecided.clear();
    this.#settling.end();
    this.#reviewHold();
  }

  #assertLiveliness(): void {
    this.#liveliness?.asserted();
    this.bus.discovery.messages.assert();
  }

  /** Returns nothing if it went in at once. */
  #enqueue(write: Write): Promise<void> | undefined {
    if (this.#waiting.size === 0 && !this.#tryStore(write)) return undefined;
    if (this.#waiting.isFull) {
      const limit = `${WAITING_WRITE_BYTES >> 20} MiB`;
      throw new DdsError(
        "OUT_OF_RESOURCES",
        `${this.title} has ${limit} of writes waiting for room. Await each write().`,
      );
    }
    const accepted = this.#waiting.add(write, this.qos.maxBlockingTimeMs);
    this.#admitWaiting();
    return accepted;
  }

  /** Returns the limit that kept it out, if one did. */
  #tryStore(write: Write): string | undefined {
    const instance = this.#history.instances.get(write.id);
    const limit = this.#history.limitReached(instance, write.statusInfo);
    if (limit) return limit;
    const { id, key, statusInfo, bytes } = write;
    this.#store(instance ?? this.#history.register(id, key), statusInfo, write, bytes, bytes.length);
    return undefined;
  }

  #store(instance: WriterInstance, statusInfo: number, timestamp: Timestamp, bytes: Uint8Array, length: number): void {
    const change = new CacheChange(instance);
    change.statusInfo = statusInfo;
    change.seconds = timestamp.seconds;
    change.nanoseconds = timestamp.nanoseconds;
    change.writtenAtMs = this.context.scheduler.nowMs;
    if (statusInfo === 0) {
      this.#deadlines.renew(instance);
    } else {
      change.source = instance;
      this.#deadlines.forget(instance);
    }
    if (this.qos.lifespanMs !== Infinity) this.#lifespanTimer.within(this.qos.lifespanMs);
    this.#rtps.write(change, bytes, length);
  }

  #admitWaiting(): void {
    if (this.#isAdmitting) return;
    this.#isAdmitting = true;
    for (let write = this.#waiting.first; write; write = this.#waiting.first) {
      const limit = this.#tryStore(write);
      if (!limit) {
        this.#waiting.shift();
      } else if (this.#history.awaitsAcknowledgments || this.#lifespanTimer.dueMs !== Infinity) {
        this.#rtps.hurry();
        break;
      } else {
        this.#waiting.shift(this.#limitError(limit));
      }
    }
    this.#isAdmitting = false;
    this.waiters.check();
  }

  #limitError(limit: string): DdsError {
    const advice = "Unregister instances that are no longer needed, keep fewer samples, or raise the limit.";
    return new DdsError("OUT_OF_RESOURCES", `${this.title} has reached ${limit}. ${advice}`);
  }

  #timeOut(write: Write): void {
    const { slowest } = this.#watch;
    // Readers that may not exist are no reason to fail a write.
    if (!this.#isSettled && !slowest) return this.#stopHolding();
    const limit = this.#tryStore(write);
    if (!limit) return this.#waiting.shift();
    const fact = `found no room in ${limit} within ${this.qos.maxBlockingTimeMs} ms: ${slowest} has not acknowledged`;
    const message = `${this.title} ${fact}. Make it take samples faster, or set history: { depth }.`;
    this.#waiting.shift(slowest ? new DdsError("TIMEOUT", message) : this.#limitError(limit));
    this.#watch.setAsideSilent();
  }

  #expire(): void {
    const { lifespanMs } = this.qos;
    this.#lifespanTimer.at(this.#history.expire(this.context.scheduler.nowMs - lifespanMs) + lifespanMs);
    this.#admitWaiting();
  }

  #aliveInstances(): WriterInstance[] {
    return [...this.#history.instances.values()].filter(({ hasEnded }) => !hasEnded);
  }

  #disposeAll(): void {
    const { nowMs, wallClockOffsetMs } = this.context.scheduler;
    setTimestamp(this.#now, nowMs + wallClockOffsetMs);
    const statusInfo = STATUS_DISPOSED | STATUS_UNREGISTERED;
    for (const { id, key } of [...this.#aliveInstances(), ...this.#waiting.all]) {
      // One that never finds room is counted in the warning at the end.
      this.#waiting.add({ ...this.#now, id, key, statusInfo, bytes: NO_BYTES }, Infinity).catch(() => {});
    }
    this.#admitWaiting();
  }

  #isDrained(): boolean {
    const { last } = this.#history;
    this.#rtps.hurry();
    return this.#waiting.size === 0 && (last === 0 || (this.#isSettled && this.#rtps.acknowledged === last));
  }
}
