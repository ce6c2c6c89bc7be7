// The other end of echo.c. Its arguments are a module of generated types and a JSON file of calls. For each call it
// prints what came back or why nothing could, and what the peer's type turned out to be.
import { createParticipant } from "ddsgen";
import fs from "node:fs";

const { types } = await import(process.argv[2]);
const calls = JSON.parse(fs.readFileSync(process.argv[3], "utf8"));
const participant = await createParticipant({ interfaces: ["lo"] });
const { driver, discovery } = participant.bus;

async function exchange({ ours, theirs, payloads }) {
  const type = types[ours];
  const name = theirs.replaceAll(":", "_");
  const writer = participant.createWriter(type.topic(`to/${name}`), {
    durability: "transient-local",
    history: "keep-all",
  });
  const reader = participant.createReader(type.topic(`from/${name}`), { durability: "transient-local" });
  const refusals = [writer, reader].map(
    (endpoint) => new Promise((resolve) => endpoint.on("inconsistentTopic", resolve)),
  );
  for (const hex of payloads) await writer.write(type.decode(Buffer.from(hex, "hex")));
  const echoes = (async () => {
    const echoed = [];
    for await (const sample of reader) {
      if (sample.valid && echoed.push(Buffer.from(type.encode(sample.data)).toString("hex")) === payloads.length) break;
    }
    return { echoed };
  })();
  const refused = Promise.all(refusals).then((events) => ({ refused: events.map(({ mismatch }) => mismatch.message) }));
  const outcome = await Promise.race([echoes, refused]);
  const endpoints = discovery.peers.all.flatMap((peer) => [...peer.endpoints.values()]);
  const endpoint = endpoints.find(({ data }) => data.topicName === `from/${name}`);
  const [model, whyNot] = await new Promise((resolve) =>
    driver.step(() => discovery.types.lookUp(endpoint, (...all) => resolve(all))),
  );
  const learned = model && {
    name: [...model.scope, model.name].join("::"),
    keys: model.keyPaths?.map((path) => path.join(".")) ?? [],
  };
  console.log(JSON.stringify({ theirs, ...outcome, learned, whyNot }));
}

await Promise.all(calls.map(exchange));
await participant.close();
