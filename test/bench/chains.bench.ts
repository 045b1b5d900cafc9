// What a thousand hostnames with a certificate each cost Envoy, since each has a filter chain of its own.
import { expect, test } from "vitest";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, runManifests } from "../support/postern.ts";
import { reach } from "../support/traffic.ts";
import { cpuMs, memoryMiB, report, round, settle } from "./measure.ts";

const SETS = 1000;
const CHANGES = 5;

test("ListenerSets in Envoy", async () => {
  const port = await freePort();
  const setFor = async (name: string) => [
    m.secret(name, await selfSigned(`${name}.test`)),
    m.object("ListenerSet", name, {
      parentRef: { name: "main" },
      listeners: [m.https(port, [name], { hostname: `${name}.test` })],
    }),
    m.route(name, [{}], { parentRefs: [{ kind: "ListenerSet", name }] }),
  ];
  const sets = await Promise.all(Array.from({ length: SETS + CHANGES }, (_, index) => setFor(`r${index}`)));
  const manifests = (count: number) => [
    m.gateway("main", [m.http(port + 1)], { allowedListeners: { namespaces: { from: "Same" } } }),
    ...sets.slice(0, count).flat(),
  ];
  const postern = await forThisTest(runManifests(manifests(SETS)));
  async function serves(index: number) {
    const servername = `r${index}.test`;
    const options = { servername, headers: { host: servername } };
    await expect.poll(() => reach(port, "/", options).catch(String), { timeout: 120_000, interval: 200 }).toBe(500);
    await settle(postern.envoyPids()[0]);
  }
  await serves(SETS - 1);
  const [pid] = postern.envoyPids();
  const [before, envoyMiB] = [cpuMs(pid), memoryMiB(pid, "VmRSS")];
  for (let index = SETS; index < SETS + CHANGES; index++) {
    postern.write(manifests(index + 1));
    await serves(index);
  }
  report({ listenerSets: SETS, envoyStartMs: before, envoyChangeMs: round((cpuMs(pid) - before) / CHANGES), envoyMiB });
});
