import { createParticipant } from "ddsgen";
import { Reading } from "../../../generated/plant/index.js";

const participant = await createParticipant({ interfaces: ["lo"] });
const writer = participant.createWriter(Reading.topic("plant/readings"));

// Needed only because the subscriber may start later. One that is already running gets the first sample anyway.
await writer.waitForReaders();
for (const sensor of [1, 2, 3]) await writer.write({ sensor, celsius: 20 + sensor / 2 });

// This waits for the subscriber's acknowledgment.
await participant.close();
