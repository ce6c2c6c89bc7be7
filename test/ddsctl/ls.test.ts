import fs from "node:fs";
import { typeFromIdl } from "ddsgen/compiler";
import { describePeers, test } from "../peers/harness.js";
import { application, finished, PEER_IDL, run, start } from "./ddsctl.js";

describePeers(["cyclone", "fastdds"], "ddsctl ls and typeof", () => {
  test.concurrent("show participants, endpoints, QoS and types", async ({ network, expect }) => {
    const [cyclone, fast] = await Promise.all([network.start("cyclone"), network.start("fastdds")]);
    await cyclone.writer("Probe", { durability: "transient-local", partition: "north", deadlineMs: 60_000 });
    await fast.reader("Probe", { reliability: "best-effort" });
    await fast.writer("Fast", {}, { type: "Keyless" });
    const [text, { json }, missing, idl, untold] = await Promise.all([
      run(network, "ls", "Probe"),
      run(network, "--json", "ls"),
      run(network, "ls", "probe"),
      run(network, "typeof", "Probe"),
      run(network, "typeof", "Fast"),
    ]);
    expect(text.out).toMatch(
      /Participants in domain 0: 2\n[^]*Probe {2}\(peer::Sample, keyed\)\n {4}writer \w{32}, Cyclone DDS 0\.10/,
    );
    expect(text.out).toMatch(
      /reliable transient-local partition=north .*deadlineMs=60000[^]*Fast DDS.*\n +best-effort volatile/,
    );
    const { guid, host } = json[0].participants.find(({ vendor }) => vendor === "Cyclone DDS");
    expect(host).toBeTruthy();
    expect(json[0].topics).toMatchObject([
      { name: "Fast", typeNames: ["peer::Keyless"], readers: [] },
      {
        name: "Probe",
        writers: [{ participant: guid, keyed: true, qos: { partition: ["north"], lifespanMs: "Infinity" } }],
      },
    ]);
    expect(missing).toMatchObject({ code: 1, err: expect.stringContaining('Did you mean "Probe"?') });

    expect(idl).toMatchObject({ code: 0, err: "" });
    const [learnt, original] = [idl.out, fs.readFileSync(PEER_IDL, "utf8")].map((source) =>
      typeFromIdl(source, "peer::Sample"),
    );
    expect([learnt.keys, learnt.create()]).toEqual([original.keys, original.create()]);
    expect(learnt.typeInformation).toEqual(original.typeInformation);
    expect(untold).toMatchObject({ code: 1, out: "", err: expect.stringMatching(/no type information.*--idl/) });
  });

  test.concurrent("--watch prints each change until Ctrl-C", async ({ network, expect }) => {
    const watch = start(network, "ls", "--watch", "--json");
    await watch.until("the listing", () => watch.lines[0]);
    const cyclone = await network.start("cyclone");
    await cyclone.writer("Brief");
    await watch.until("the writer", () => watch.lines[2]);
    await cyclone.exit();
    await watch.until("its end", () => watch.lines[4]);
    void watch.kill("SIGINT");
    const { code, json } = await finished(watch);
    expect(code).toBe(0);
    expect(json.slice(1)).toMatchObject([
      { event: "participantDiscovered", participant: { vendor: "Cyclone DDS" } },
      { event: "endpointDiscovered", endpoint: { topicName: "Brief" } },
      { event: "endpointLost", reason: "departed" },
      { event: "participantLost", reason: "departed" },
    ]);
  });
});

describePeers([], "a peer's text", () => {
  test("never acts on the terminal, and is intact in JSON", async ({ network, expect }) => {
    const text = "a\u001b[2J\u009b\u202e\r\nforged";
    await application(
      network,
      `
      const text = ${JSON.stringify(text)};
      const participant = await createParticipant({ interfaces: ["lo"], name: text, userData: text });
      const type = typeFromIdl('struct T { @unit(${JSON.stringify(JSON.stringify(text)).slice(1, -1)}) string text; };', "T");
      const writer = participant.createWriter(type.topic(text), { durability: "transient-local", partition: text.replace("[", ""), userData: text });
      await writer.write({ text });
      participant.createReader(type.topic(text)).on("inconsistentTopic", () => {});`,
    );
    const commands = [
      ["ls"],
      ["why"],
      ["typeof", text],
      ["sub", text, "-n", "1"],
      ["sub", `${text}s`, "--timeout", "1"],
    ];
    const results = await Promise.all(
      [...commands, ["ls", "--json"], ["sub", text, "-n", "1", "--json"]].map((args) => run(network, ...args)),
    );
    for (const { out, err } of results) {
      expect(out + err).toContain("forged");
      expect(out + err).not.toMatch(/[^ -~\n]|^forged/m);
    }
    expect(results.at(-2)!.json[0].topics[0].name).toBe(text);
    expect(results.at(-1)!.json).toEqual([{ text }]);
  });
});
