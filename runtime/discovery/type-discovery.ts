import type { Context } from "../rtps/context.js";
import type { StructType, UnionType } from "../schema/model.js";
import type { TypeSource } from "../types/type-objects.js";
import type { IdentifiedType } from "../xtypes/from-model.js";
import { decodeTypeInformation, type HashedIdentifier, keyOf } from "../xtypes/identifiers.js";
import { OwnType } from "../xtypes/own-type.js";
import type { EndpointProxy, ParticipantProxy } from "./proxies.js";
import { RemoteType, RemoteTypes } from "./remote-types.js";
import { TypeLookup } from "./type-lookup.js";
import { typeVerdict } from "./type-verdict.js";

export interface TypeListener {
  /** More is known of a remote endpoint's type, or the wait for it is over. */
  changed(endpoint: EndpointProxy): void;
  /** Whether the peer has an endpoint that matches this one of ours. */
  isInUse(endpoint: EndpointProxy, peer: ParticipantProxy): boolean;
  /** The peer must forget an endpoint of ours and learn it anew. */
  reannounce(endpoint: EndpointProxy, peer: ParticipantProxy): void;
}

/** Gets a type, or the reason in a sentence why it cannot be had. */
export type TypeCallback = (type: StructType | UnionType | undefined, whyNot?: string) => void;

interface Own {
  readonly source: TypeSource;
  /** Peers that were told of the type, and then of the endpoint anew without it. */
  readonly retractedFrom: WeakSet<ParticipantProxy>;
}

interface Shared {
  readonly type: RemoteType;
  readonly endpoints: Set<EndpointProxy>;
}

/** Tells peers of our endpoints' types, and learns those of theirs when a match or a tool needs them. */
export class TypeDiscovery {
  readonly #listener: TypeListener;
  readonly #service: TypeLookup;
  readonly #lookups: RemoteTypes;
  readonly #own = new Map<EndpointProxy, Own>();
  /** Each peer's types, by the key of their complete identifier. */
  readonly #peers = new Map<ParticipantProxy, Map<string, Shared>>();
  readonly #remote = new Map<EndpointProxy, { readonly key: string; readonly type: RemoteType }>();

  constructor(context: Context, own: ParticipantProxy, listener: TypeListener) {
    this.#listener = listener;
    this.#service = new TypeLookup(context, own, {
      serve: (peer, ids) => this.#serve(peer, ids),
      received: (types) => this.#lookups.receive(types),
    });
    this.#lookups = new RemoteTypes(context.scheduler, this.#service);
  }

  connect(peer: ParticipantProxy): void {
    this.#peers.set(peer, new Map());
    this.#service.connect(peer);
  }

  disconnect(peer: ParticipantProxy): void {
    this.#peers.delete(peer);
    this.#service.disconnect(peer);
  }

  addOwn(endpoint: EndpointProxy, source: TypeSource): void {
    this.#own.set(endpoint, { source, retractedFrom: new WeakSet() });
    endpoint.type = {
      viewFor: (peer) => {
        const type = ownTypeFor(peer, source);
        const isAnnounced = this.informationFor(endpoint, peer) !== undefined;
        return type && { minimalKey: type.minimalKey, isAnnounced, isPending: false, model: () => type.model };
      },
    };
  }

  /** Type information that does not decode counts as none. */
  addRemote(endpoint: EndpointProxy): void {
    const { participant: peer, data } = endpoint;
    const { minimalKey, complete } = (data.typeInformation && decodeTypeInformation(data.typeInformation)) ?? {};
    if (minimalKey === undefined && complete === undefined) return;
    const type = complete && this.#share(endpoint, peer, complete);
    const model = (): StructType | UnionType | undefined => type?.model;
    endpoint.type = { viewFor: () => ({ minimalKey, isAnnounced: true, isPending: type?.isPending ?? false, model }) };
  }

  remove(endpoint: EndpointProxy): void {
    const { key, type } = this.#remote.get(endpoint) ?? {};
    this.#own.delete(endpoint);
    if (!this.#remote.delete(endpoint)) return;
    const types = this.#peers.get(endpoint.participant)!;
    const { endpoints } = types.get(key!)!;
    if (!endpoints.delete(endpoint) || endpoints.size > 0) return;
    types.delete(key!);
    type!.fail("The endpoint has left.");
  }

  /** What a peer is told of the type of an endpoint of ours. */
  informationFor(endpoint: EndpointProxy, peer: ParticipantProxy): Uint8Array | undefined {
    const own = this.#own.get(endpoint);
    return own && !own.retractedFrom.has(peer) ? ownTypeFor(peer, own.source)?.information : undefined;
  }

  isLookingUp(peer: ParticipantProxy): boolean {
    return [...(this.#peers.get(peer)?.values() ?? [])].some(({ type }) => type.isPending);
  }

  /** Does what must come before the verdict on an endpoint of ours and a remote one. */
  prepare(ours: EndpointProxy, theirs: EndpointProxy): void {
    const peer = theirs.participant;
    const type = this.#remote.get(theirs)?.type;
    const judge = (): ReturnType<typeof typeVerdict> =>
      ours.kind === "writer" ? typeVerdict(ours, theirs) : typeVerdict(theirs, ours);
    if (type && type.whyNot === undefined && judge().kind === "unknown" && !this.#obstacle(theirs)) this.#fetch(theirs);
    const verdict = judge();
    const isSameName = ours.data.typeName === theirs.data.typeName;
    const needsName = verdict.kind === "different" ? verdict.worksByName : verdict.kind === "unknown" && isSameName;
    if (!needsName || peer.traits.isDdsgen || !this.informationFor(ours, peer)) return;
    // Cyclone DDS would refuse a pair that works, or might, unless it has only the name to go by.
    if (this.#listener.isInUse(ours, peer)) return;
    this.#own.get(ours)!.retractedFrom.add(peer);
    this.#listener.reannounce(ours, peer);
  }

  /**
   * Gets the complete type of an endpoint. `done` is called once: at once, or within `TYPE_LOOKUP_MS`. From then on
   * `mismatchesOf` goes by the type.
   */
  lookUp(endpoint: EndpointProxy, done: TypeCallback): void {
    if (endpoint.participant.isOwn) {
      const model = this.#own.get(endpoint)?.source.model;
      return model ? done(model) : done(undefined, "The endpoint has no type information.");
    }
    const type = this.#remote.get(endpoint)?.type;
    const whyNot = type?.model ? undefined : this.#obstacle(endpoint);
    if (whyNot !== undefined) return done(undefined, whyNot);
    this.#fetch(endpoint);
    const answer = (): void => (type!.model ? done(type!.build("from-1")) : done(undefined, type!.whyNot));
    if (type!.isPending) type!.awaiting.add(answer);
    else answer();
  }

  #obstacle(endpoint: EndpointProxy): string | undefined {
    if (!endpoint.type) return "The peer announces no type information.";
    if (!this.#remote.has(endpoint)) return "The peer announces no complete type, or the endpoint has left.";
    return this.#service.isOfferedBy(endpoint.participant) ? undefined : "The peer offers no type lookup.";
  }

  /** The list is read again here, so that it is not held for the many types that are never needed. */
  #fetch(endpoint: EndpointProxy): void {
    const { typeInformation } = endpoint.data;
    this.#remote
      .get(endpoint)!
      .type.fetch((typeInformation && decodeTypeInformation(typeInformation))?.dependencies ?? []);
  }

  #share(endpoint: EndpointProxy, peer: ParticipantProxy, root: HashedIdentifier): RemoteType {
    const [types, key] = [this.#peers.get(peer)!, keyOf(root)];
    if (!types.has(key)) {
      const endpoints = new Set<EndpointProxy>();
      const onChange = (): void => endpoints.forEach((each) => this.#listener.changed(each));
      types.set(key, { type: new RemoteType(this.#lookups, peer, root, onChange), endpoints });
    }
    const { type, endpoints } = types.get(key)!;
    endpoints.add(endpoint);
    this.#remote.set(endpoint, { key, type });
    return type;
  }

  /** Only what this peer could have heard of from us: another's type objects can kill Cyclone DDS 0.10. */
  #serve(peer: ParticipantProxy, ids: readonly HashedIdentifier[]): IdentifiedType[] {
    const wanted = new Set(ids.map(wholeKey));
    const found = new Map<string, IdentifiedType>();
    for (const source of new Set(Array.from(this.#own.values(), (own) => own.source))) {
      const type = OwnType.of(source, peer.traits.typeAudience ?? "ddsgen");
      if (!type?.information) continue;
      for (const [key, object] of type.objects) if (wanted.has(wholeKey(object.id))) found.set(key, object);
    }
    return [...found.values()];
  }
}

function ownTypeFor({ traits }: ParticipantProxy, source: TypeSource): OwnType | undefined {
  return traits.typeAudience && OwnType.of(source, traits.typeAudience);
}

/** The same for all the types of a cycle, which can only be checked together. */
function wholeKey(id: HashedIdentifier): string {
  return keyOf(id).split("/")[0]!;
}
