// ROS 2's wire names, against a Fast DDS program. No part of ROS 2 runs here.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { buildSync } from "esbuild";
import { beforeAll } from "vitest";
import { finished, ROOT, run } from "../ddsctl/ddsctl.js";
import { describeWith } from "../peers/availability.js";
import { peerCommand } from "../peers/build.js";
import { type Network, test } from "../peers/harness.js";

const SOURCES = path.join(ROOT, "test/peers/ros2");
const ROUTE_MSG = path.join(SOURCES, "route_msgs/msg/Route.msg");

const goal = JSON.stringify({
  header: { stamp: { sec: 12, nanosec: 34 }, frame_id: "odom" },
  mode: 1,
  waypoints: [{ label: "tür", optional_stop: true, position: { x: 0.5, y: 2, z: -3 }, tolerance: [0.25, 4] }],
  length_mm: "9007199254740993",
  token: [7, 200],
});
const goalAsPrinted = "12.34 odom mode 1 [tür 1 0.5 2 -3 0.25 4] length 9007199254740993 token 7 200";
const plan = {
  header: { stamp: { sec: -7, nanosec: 999_999_999 }, frame_id: "map" },
  mode: 2,
  waypoints: [
    { label: "dock", optional_stop: true, position: { x: 1.5, y: -2.25, z: 1e9 }, tolerance: [0.5, 0.125] },
    { label: "", optional_stop: false, position: { x: 0, y: 0, z: 0 }, tolerance: [0, 0] },
  ],
  length_mm: "-9007199254740993",
  token: [1, 2, 255],
};

async function startNode(network: Network) {
  const node = network.spawn("the Fast DDS node", await peerCommand("ros2"));
  await node.until("it was ready", () => node.errorLines.includes("ready"));
  return node;
}

describeWith(["namespaces", "fastdds"], "a Fast DDS program with ROS 2's names", () => {
  let application: string;

  beforeAll(async () => {
    await peerCommand("ros2");
    const folder = fs.mkdtempSync(path.join(ROOT, ".cache/ros2-"));
    application = path.join(folder, "application.mjs");
    execFileSync(process.execPath, [path.join(ROOT, "dist/bin/ddsgen.js"), "--ros2", ROUTE_MSG], { cwd: folder });
    const stdin = { contents: fs.readFileSync(path.join(SOURCES, "node.mjs"), "utf8"), resolveDir: folder };
    buildSync({ stdin, outfile: application, bundle: true, format: "esm", external: ["ddsgen"], tsconfigRaw: {} });
    return () => fs.rmSync(folder, { recursive: true });
  });

  test.concurrent("exchanges a nested message both ways with code from ddsgen --ros2", async ({ network, expect }) => {
    const node = await startNode(network);
    const result = await finished(network.spawn("the application", [process.execPath, application, goal]));
    expect(result).toMatchObject({ code: 0, err: "", json: [plan] });
    expect(await node.until("a route", () => node.lines[0])).toBe(goalAsPrinted);
    expect(await node.endInput()).toMatchObject({ code: 0 });
  });

  test.concurrent("and with ddsctl, given the .msg file", async ({ network, expect }) => {
    const node = await startNode(network);
    const [sub, pub, why] = await Promise.all([
      run(network, "sub", "/nav/plan", "--idl", ROUTE_MSG, "--count", "1", "--json"),
      run(network, "pub", "/nav/goal", goal, "--idl", SOURCES + "/route_msgs"),
      run(network, "why", "nav/goal"),
    ]);
    expect(sub).toMatchObject({ code: 0, json: [plan] });
    expect(pub).toMatchObject({ code: 0, out: 'Wrote 1 sample of "rt/nav/goal" for 1 reader.' });
    expect(await node.until("a route", () => node.lines[0])).toBe(goalAsPrinted);
    expect(why.out).toContain('Did you mean "rt/nav/goal"?');
  });
});
