// Each vitest worker draws from a range of its own, below the ports that the kernel gives to outgoing connections.
// So nothing else in the run can take a port between the moment it is handed out and the moment it is bound.
import { randomInt } from "node:crypto";
import { createServer } from "node:net";

const RANGE_SIZE = 250;
const RANGES = 48;
const first = 20_000 + (Number(process.env.VITEST_POOL_ID ?? 0) % RANGES) * RANGE_SIZE;

// A random start keeps two runs on one machine apart, most of the time.
let drawn = randomInt(RANGE_SIZE);

function canBind(port: number): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer();
    server.once("error", () => resolve(false));
    server.listen(port, "127.0.0.1", () => server.close(() => resolve(true)));
  });
}

export async function freePort(): Promise<number> {
  for (let tries = 0; tries < RANGE_SIZE; tries++) {
    const port = first + (drawn++ % RANGE_SIZE);
    if (await canBind(port)) return port;
  }
  throw new Error(`No port is free from ${first} to ${first + RANGE_SIZE - 1}`);
}
