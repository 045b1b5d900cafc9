// A DNS server on a loopback address of the tests' network namespace, and a way to run Postern with no other resolver.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import ipaddr from "ipaddr.js";
import { ROOT } from "./postern.ts";

const HEADER_BYTES = 12;
const TYPES = { ipv4: 1, ipv6: 28 };

/** Puts each file of the folder in place of the one in /etc, for the rest of the command alone. */
const WITH_FILES = 'for file in resolv.conf nsswitch.conf; do mount --bind "$0/$file" "/etc/$file"; done; exec "$@"';

/** Answers from `records`, which a test may change, with a TTL of 1 s. Tests that run at once need an address each. */
export async function startDns(address: string, records: Record<string, string[]>) {
  const asked: string[] = [];
  const socket = createSocket("udp4", (query, peer) => {
    const labels: string[] = [];
    let end = HEADER_BYTES;
    for (; query[end]; end += query[end]! + 1) labels.push(query.toString("latin1", end + 1, end + 1 + query[end]!));
    const [name, type] = [labels.join(".").toLowerCase(), query.readUInt16BE(end + 1)];
    asked.push(name);
    const found = (records[name] ?? []).map((text) => ipaddr.parse(text)).filter((ip) => TYPES[ip.kind()] === type);
    const header = [0x81, records[name] ? 0x80 : 0x83, 0, 1, 0, found.length, 0, 0, 0, 0];
    // Each answer points to the question's name, and then has its type, the class IN, the TTL and the address.
    const answers = found
      .map((ip) => ip.toByteArray())
      .flatMap((bytes) => [0xc0, HEADER_BYTES, 0, type, 0, 1, 0, 0, 0, 1, 0, bytes.length, ...bytes]);
    const reply = [...query.subarray(0, 2), ...header, ...query.subarray(HEADER_BYTES, end + 5), ...answers];
    socket.send(Buffer.from(reply), peer.port, peer.address);
  });
  await once(socket.bind(53, address), "listening");

  const folder = mkdtempSync(join(tmpdir(), "postern-test-"));
  writeFileSync(join(folder, "resolv.conf"), `nameserver ${address}\n`);
  writeFileSync(join(folder, "nsswitch.conf"), "passwd: files\nhosts: files dns\n");
  const postern = [process.execPath, join(ROOT, "dist/postern.js")];
  return {
    records,
    asked,
    /** Runs Postern, and so its Envoys, in a mount namespace in which this is the only DNS server. */
    command: ["unshare", "--mount", "sh", "-euc", WITH_FILES, folder, ...postern] as const,
    stop() {
      socket.close();
      rmSync(folder, { recursive: true, force: true });
    },
  };
}
