// A client outside the lab cluster. kube-proxy applies externalTrafficPolicy to neither the node's traffic nor pods'.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { run } from "./cluster.ts";

/** Pods have no default route, so these are two addresses of the load balancers' range that no Service gets. */
export const OUTSIDE_IP = "10.97.0.2";
const ROUTER_IP = "10.97.0.1";

const RELAY = `
const { connect, createServer } = require("node:net");
const [host, port] = process.argv.slice(1);
createServer((client) => require("node:stream").pipeline(client, connect(port, host), client, () => {}))
  .listen(port, () => console.log("listening"));
process.stdin.on("end", () => process.exit()).resume();
`;

/** Passes each connection to this port of OUTSIDE_IP on to the same port of `host`, from a network namespace of its own. */
export async function startOutsideRelay(host: string, port: number): Promise<{ stop(): Promise<void> }> {
  const relay = spawn(
    "unshare",
    ["--net", process.execPath, "--input-type=commonjs", "--eval", RELAY, host, `${port}`],
    {
      stdio: ["pipe", "pipe", "inherit"],
    },
  );
  await once(relay.stdout, "data");
  const here = (command: string) => run("ip", command.split(" "));
  const there = (command: string) => run("nsenter", [`--target=${relay.pid}`, "--net", "ip", ...command.split(" ")]);
  await here(`link add outside type veth peer name eth0 netns ${relay.pid}`);
  await here(`address add ${ROUTER_IP}/30 dev outside`);
  await here("link set outside up");
  await there(`address add ${OUTSIDE_IP}/30 dev eth0`);
  await there("link set eth0 up");
  await there(`route add default via ${ROUTER_IP}`);
  return {
    async stop() {
      await here("link delete outside");
      relay.kill();
    },
  };
}
