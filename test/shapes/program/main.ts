#!/usr/bin/env node
import { createParticipant } from "ddsgen";
import { readOptions, type Options } from "./options.js";
import { publish } from "./publisher.js";
import { qosOf } from "./qos.js";
import { subscribe } from "./subscriber.js";

async function run(options: Options): Promise<void> {
  const stop = new AbortController();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => stop.abort());
  const participant = await createParticipant({ domainId: options.domain, name: "ddsgen-shapes" });
  try {
    if (options.publish) await publish(participant.createPublisher(qosOf(options)), options, stop.signal);
    else await subscribe(participant.createSubscriber(qosOf(options)), options, stop.signal);
  } finally {
    await participant.close();
  }
}

run(readOptions()).catch((error: unknown) => {
  console.error(String(error));
  process.exitCode = 1;
});
