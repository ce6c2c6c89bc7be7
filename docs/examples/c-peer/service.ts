import { createParticipant } from "ddsgen";
import { Reading } from "../../../generated/plant/index.js";

const participant = await createParticipant({ interfaces: ["lo"] });
const means = participant.createWriter(Reading.topic("plant/means"));

const seen: number[] = [];
for await (const sample of participant.createReader(Reading.topic("plant/readings"))) {
  if (!sample.valid) continue;
  const { sensor, celsius } = sample.data;
  console.log(`TypeScript: sensor ${sensor} reads ${celsius}`);
  if (seen.push(celsius) < 3) continue;
  await means.waitForReaders();
  await means.write({ sensor, celsius: seen.reduce((sum, each) => sum + each) / seen.length });
  break;
}

await participant.close();
