// Many participants in one process.
import { createParticipant, type Participant } from "ddsgen";
import { SAMPLE_TYPES } from "./samples.js";

const members: Participant[] = [];

/** Adds `count` participants on loopback. Each writes one sample to two readers, and waits until it knows `others`. */
export async function gather({ count, others, seq }: Record<"count" | "others" | "seq", number>) {
  await Promise.all(Array.from({ length: count }, (_, index) => addMember(others, seq + index)));
}

export async function disperse() {
  await Promise.all(members.map((member) => member.close()));
}

async function addMember(others: number, seq: number) {
  const { type, make } = SAMPLE_TYPES.Sample;
  const member = await createParticipant({ interfaces: ["lo"] });
  members.push(member);
  const knowsAll = new Promise<void>((resolve) => {
    member.on("participantDiscovered", () => member.discoveredParticipants.length >= others && resolve());
  });
  const writer = member.createWriter(type.topic("Crowd"));
  await writer.waitForReaders(2);
  await writer.write(make({ key: 1, seq, size: 0 }));
  await knowsAll;
}
