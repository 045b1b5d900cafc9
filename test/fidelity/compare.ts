// Plays generated exchanges straight to a backend and through Postern, with either HTTP version on either side.
import { expect, onTestFinished } from "vitest";
import { Random } from "../support/awkward/random.ts";
import * as m from "../support/manifests.ts";
import { site, startPolicyGateway } from "../support/policies.ts";
import { forThisTest } from "../support/postern.ts";
import { DIFFERENCES } from "./differences.ts";
import { startPlayer, type Version } from "./exchange.ts";
import { generateExchange } from "./generator.ts";

const VERSIONS: Version[] = ["HTTP/1.1", "HTTP/2"];

/** Returns the names of the differences that showed. `policy` is the spec of a TrafficPolicy that lets every request pass. */
export async function compare(seeds: readonly number[], policy?: object): Promise<Set<string>> {
  const gateway = await forThisTest(startPolicyGateway());
  const backends = await Promise.all(
    VERSIONS.map(async (version, index) => ({ version, name: `app${index}`, ...(await startPlayer(version)) })),
  );
  for (const { stop } of backends) onTestFinished(stop);
  await gateway.apply(
    backends.flatMap(({ version, name, ...target }) => [
      m.service(name, { appProtocol: version === "HTTP/2" ? "kubernetes.io/h2c" : undefined }),
      m.slice(name, target),
      site(name, [m.rule("/", name)]),
      ...(policy ? [m.trafficPolicy(name, `HTTPRoute/${name}`, policy)] : []),
    ]),
  );

  const shown = new Set<string>();
  for (const seed of seeds) {
    for (const { version, name, port, play } of backends) {
      const exchange = generateExchange(new Random(`fidelity ${seed} ${version}`), version === "HTTP/2");
      for (const client of VERSIONS) {
        const context = `seed ${seed}, from ${client} to ${version}: ${exchange.request.method}`;
        const fail = (error: Error) => expect.fail(`${context}: ${error.message}`);
        const direct = await play(exchange, version, port, `${name}.test`).catch(fail);
        const proxied = await play(exchange, client, gateway.port, `${name}.test`).catch(fail);
        for (const [title, allowFor] of Object.entries(DIFFERENCES)) {
          const before = JSON.stringify([direct, proxied]);
          allowFor(direct, proxied);
          if (before !== JSON.stringify([direct, proxied])) shown.add(title);
        }
        expect(proxied, context).toEqual(direct);
      }
    }
  }
  return shown;
}
