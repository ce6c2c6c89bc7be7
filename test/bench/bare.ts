// What Node.js alone achieves: a round trip over node:dgram, and the memory of an idle process.
import dgram from "node:dgram";
import { stopwatch } from "./figures.js";

const PORT = 17_000;
const role = process.argv[2];

if (role === "idle") {
  setTimeout(() => console.log(JSON.stringify({ rssMb: process.memoryUsage.rss() / 1e6 })), 1000);
} else {
  const socket = dgram.createSocket("udp4");
  const [own, other] = role === "ping" ? [PORT, PORT + 1] : [PORT + 1, PORT];
  const datagram = Buffer.alloc(88);
  const send = () => socket.send(datagram, other, "127.0.0.1");
  const lap = stopwatch();
  socket.on("message", role === "ping" ? () => (lap() ? send() : socket.close()) : send);
  socket.bind(own, "127.0.0.1", role === "ping" ? send : () => console.log("{}"));
}
