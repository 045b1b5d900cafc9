import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { loadFiles } from "../../internal/command/files/load.ts";
import { stageOf } from "../../internal/inspect/stages.ts";
import { selfSigned } from "../support/certificates.ts";
import * as m from "../support/manifests.ts";
import { postern, toYaml } from "../support/postern.ts";
import { gatewayApi } from "../support/tools.ts";

const manifestsIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".yaml"))
    .map((file) => join(folder, file));

test("every example of the Gateway API translates to every stage, with its own class served", async () => {
  const files = manifestsIn(gatewayApi("examples"));
  let listeners = 0;
  for (const file of files) {
    const classes = [...readFileSync(file, "utf8").matchAll(/gatewayClassName: "?([\w-]+)/g)].map(([, name]) => name!);
    for (const stage of ["status", "ir", "xds"] as const) {
      const loaded = await loadFiles([file], {
        acceptClasses: "oldest",
        bind: "127.0.0.1",
        class: classes,
      });
      const [output, errors] = [stageOf(loaded, stage), [...loaded.report.problems, ...loaded.failures]];
      expect(
        errors.filter((error) => error.startsWith("Postern failed")),
        file,
      ).toEqual([]);
      if (stage === "ir") listeners += (output as { listeners: unknown[] }).listeners.length;
    }
  }
  expect(files.length).toBeGreaterThan(80);
  expect(listeners).toBeGreaterThan(10);
});

test("every invalid example is refused, with its file and line", async () => {
  const folder = gatewayApi("hack/invalid-examples");
  const { code, stderr } = await postern(["translate", folder]);
  expect(code).toBe(1);
  for (const file of manifestsIn(folder)) expect(stderr).toMatch(new RegExp(`${basename(file)}:\\d+: `));
});

test.each(["status", "ir", "xds"])("--to %s prints no secret data", async (stage) => {
  const pair = await selfSigned("x.test");
  const stdin = toYaml([m.gateway("main", [m.https(443, ["tls"])]), m.secret("tls", pair)]);
  const { code, stdout } = await postern(["translate", "-", "--to", stage, "-o", "json"], { stdin });
  expect(code).toBe(0);
  expect(JSON.stringify(JSON.parse(stdout))).toContain(stage === "status" ? '"Programmed"' : "[redacted]");
  for (const pem of [pair.key, pair.cert]) {
    expect(stdout).not.toContain(pem.split("\n")[1]);
    expect(stdout).not.toContain(btoa(pem).slice(0, 60));
  }
});

test.each([
  [["translate", "no-such-folder"], "no-such-folder"],
  [["translate", "-", "--to", "yaml"], "status, ir, xds"],
  [["run", "no-such-folder"], "no-such-folder"],
  [["bootstrap", "demo"], "default/demo"],
  [["serve", "--proxies=none"], "no kubeconfig"],
])("postern %j exits with 2 and says why", async (args, words) => {
  const { code, stderr } = await postern(args, { env: { KUBECONFIG: "no-such-file" } });
  expect([code, stderr]).toEqual([2, expect.stringContaining(words)]);
});
