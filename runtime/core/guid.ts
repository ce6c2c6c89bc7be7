/** The 12 bytes that name a participant, as 24 lower-case hex digits. */
export type GuidPrefix = string;

/** The 4 bytes that name an entity within its participant, read big-endian and unsigned. */
export type EntityId = number;

/** A prefix and an entity id, as 32 lower-case hex digits. */
export type Guid = string;

export function guidOf(prefix: GuidPrefix, entityId: EntityId): Guid {
  return prefix + entityId.toString(16).padStart(8, "0");
}

export function prefixOf(guid: Guid): GuidPrefix {
  return guid.slice(0, 24);
}

export function entityIdOf(guid: Guid): EntityId {
  return Number.parseInt(guid.slice(24), 16);
}
