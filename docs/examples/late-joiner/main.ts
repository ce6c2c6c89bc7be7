import { createParticipant } from "ddsgen";
import { Reading } from "../../../generated/plant/index.js";

const readings = Reading.topic("plant/latest", { durability: "transient-local", durabilityHistory: { depth: 2 } });

const early = await createParticipant({ interfaces: ["lo"] });
const writer = early.createWriter(readings);
for (const celsius of [18, 19, 20, 21]) {
  for (const sensor of [1, 2]) await writer.write({ sensor, celsius: celsius + sensor / 10 });
}

// It could as well be another process, an hour later. It gets the last two readings of each sensor.
const late = await createParticipant({ interfaces: ["lo"] });
const reader = late.createReader(readings);
await reader.waitForHistoricalData();
for (const sample of reader.take()) if (sample.valid) console.log(sample.data);

await late.close();
await early.close();
