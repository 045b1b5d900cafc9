// On an API server of its own, which can be thrown away faster than 500 MB of Secrets can be deleted.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { KINDS } from "../../internal/table/kinds.ts";
import { startApiServer } from "../support/api-server.ts";
import * as m from "../support/manifests.ts";
import { freePort } from "../support/ports.ts";
import { forThisTest, type Postern, startPostern } from "../support/postern.ts";

const peakMiB = ({ pid }: Postern) =>
  Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))![1]) / 1024;

test("5,000 Helm releases of 100 KB add less than 30 MiB to the controller's peak memory, live or at its start", async () => {
  const api = await forThisTest(startApiServer({ crds: "standard" }));
  await api.apply(m.namespace("postern-system"));
  async function serve(): Promise<Postern> {
    const postern = await forThisTest(
      startPostern(["serve", `--xds-port=${await freePort()}`], { env: { KUBECONFIG: api.kubeconfig } }),
    );
    await expect.poll(async () => (await postern.get("/readyz")).status).toBe(200);
    return postern;
  }
  const live = await serve();
  const before = peakMiB(live);

  const client = api.client();
  await forThisTest({ stop: () => client.close() });
  const release = { type: "helm.sh/release.v1", data: { release: randomBytes(100_000).toString("base64") } };
  let made = 0;
  await Promise.all(
    Array.from({ length: 4 }, async () => {
      while (made < 5000) await client.create(KINDS.Secret, m.manifest("v1", "Secret", `release-${made++}`, release));
    }),
  );

  const growth = [peakMiB(live), peakMiB(await serve())].map((peak) => Math.round(peak - before));
  console.log(
    `peak memory ${Math.round(before)} MiB, growth while running and at a new start: ${growth.join(" and ")} MiB`,
  );
  expect(Math.max(...growth)).toBeLessThan(30);
});
