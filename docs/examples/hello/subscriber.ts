import { createParticipant } from "ddsgen";
import { Reading } from "../../../generated/plant/index.js";

const participant = await createParticipant({ interfaces: ["lo"] });

for await (const sample of participant.createReader(Reading.topic("plant/readings"))) {
  // A sample without data says that an instance has ended: here, that the publisher has left.
  if (!sample.valid) break;
  const reading: Reading = sample.data;
  console.log(reading);
}

await participant.close();
