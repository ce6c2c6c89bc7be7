// Joins main.cpp as a user's program would: it publishes one route, and prints the first that it gets.
import { createParticipant } from "ddsgen";
import { Route } from "./generated/route_msgs/msg/index.js";

const participant = await createParticipant({ interfaces: ["lo"] });
const writer = participant.createWriter(Route.topic("/nav/goal"));
await writer.waitForReaders();
await writer.write(Route.fromJson(JSON.parse(process.argv[2])));
for await (const sample of participant.createReader(Route.topic("/nav/plan"))) {
  console.log(JSON.stringify(Route.toJson(sample.data)));
  break;
}
await participant.close();
