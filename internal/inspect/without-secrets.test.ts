import { expect, test } from "vitest";
import { selfSigned } from "../../test/support/certificates.ts";
import { configMap, controller, ingress, loaded } from "../../test/support/ingress-files.ts";
import * as m from "../../test/support/manifests.ts";
import { compare } from "../command/compare.ts";
import { POLICY_SERVICE_KEY } from "../ir/policy-service.ts";
import { explain } from "./explain/explain.ts";
import { inputsOf } from "./inputs.ts";
import { buildOverview } from "./overview/build.ts";
import { stageOf } from "./stages.ts";
import { withoutSecrets } from "./without-secrets.ts";

const HASH = `$2y$05$${"SECRET".padEnd(53, "a")}`;
const [site, ca] = [await selfSigned("web.test"), await selfSigned("ca.test")];

const cluster = await loaded(
  [
    ...controller({
      "proxy-body-size": "2m",
      "ssl-session-ticket-key": "SECRET",
      "proxy-set-headers": "nginx/headers",
      "global-allowed-response-headers": "X-Team",
    }),
    m.secret("default-tls", ca),
    configMap("nginx/headers", { "X-Site": "one", "X-Api-Key": "SECRET" }),
    configMap("database", { url: "postgres://app:SECRET@db" }),
    configMap("other/database", { url: "postgres://app:SECRET@db" }),
    configMap("team", { "X-Team": "shop" }),
    m.secret("site", site),
    m.secret("client", ca),
    m.opaqueSecret("ca", { "ca.crt": ca.cert }),
    m.opaqueSecret("revoking", { "ca.crt": ca.cert, "ca.crl": "SECRET" }),
    m.opaqueSecret("users", { ann: HASH }),
    ingress(
      "web",
      { "auth-type": "basic", "auth-secret": "users", "auth-secret-type": "auth-map", "custom-headers": "team" },
      { tls: "site" },
    ),
    ingress("mutual", { "auth-tls-secret": "default/ca" }, { host: "mutual.test" }),
    ingress("revoking", { "auth-tls-secret": "default/revoking" }, { host: "revoking.test" }),
    ingress("nosy", { "custom-headers": "other/database" }, { host: "nosy.test" }),
    m.route("route", [m.rule("/", "a")], { hostnames: ["route.test"] }),
    m.trafficPolicy("tls", "HTTPRoute/route", {
      clientCertificate: { caRef: { kind: "Secret", name: "ca" } },
      backendTLS: {
        serverName: "a.test",
        caRef: { kind: "Secret", name: "ca" },
        clientCertificateRef: { name: "client" },
      },
    }),
  ],
  { assumeSecrets: false },
);
const exported = JSON.stringify(await withoutSecrets(inputsOf(cluster)));

test("the inputs have no secret, and only the data of ConfigMaps that is read", () => {
  expect(cluster.report.problems).toEqual([]);
  for (const secret of ["SECRET", btoa(`ann:${HASH}`), "PRIVATE KEY"]) expect(exported).not.toContain(secret);
  expect(JSON.parse(exported).objects.Secret).toBeUndefined();
  expect(Object.fromEntries(JSON.parse(exported).objects.ConfigMapData)).toEqual({
    "nginx/settings": {
      "proxy-body-size": "2m",
      "proxy-set-headers": "nginx/headers",
      "global-allowed-response-headers": "X-Team",
    },
    "nginx/headers": { "X-Site": "one", "X-Api-Key": "[redacted]" },
    "default/team": { "X-Team": "shop" },
  });
});

test("the placeholders of its Secrets translate as the real ones do", async () => {
  const copy = await loaded([], { over: JSON.parse(exported), assumeSecrets: false });
  expect(compare(cluster, copy)).toMatchObject({ refused: [], routing: [] });
  for (const host of ["web.test", "mutual.test", "revoking.test", "route.test"]) {
    const [real, madeUp] = [cluster, copy].map((each) => explain(each, { url: `https://${host}/` })[0]!);
    expect([madeUp!.certificate, madeUp!.checks, madeUp!.outcomes[0]!.status]).toEqual([
      real!.certificate,
      real!.checks,
      real!.outcomes[0]!.status,
    ]);
  }
  expect(explain(copy, { url: "https://web.test/" })[0]!.certificate?.secret).toBe("default/site");
});

test("no dump has a password's hash or the policy service's token", () => {
  cluster.policyService.set(POLICY_SERVICE_KEY, {
    passwords: { socket: "/a" },
    token: "SECRET-TOKEN",
    limits: { socket: "/b" },
    limitKey: "SECRET-KEY",
    limitTimeoutMs: 250,
  });
  cluster.graph.flush();
  const [ir, xds] = [stageOf(cluster, "ir"), stageOf(cluster, "xds")].map((stage) => JSON.stringify(stage));
  expect(ir).toContain('"serviceToken":"[redacted]"');
  expect(xds).toContain('"serviceToken":"[redacted]"');
  expect(xds).toContain('"hashes":"[redacted]"');
  const others = [stageOf(cluster, "status"), buildOverview(cluster), explain(cluster, { url: "https://web.test/" })];
  for (const dump of [ir, xds, JSON.stringify(others)]) expect(dump).not.toContain("SECRET-TOKEN");
  for (const dump of [ir, xds, JSON.stringify(others)]) expect(dump).not.toContain(HASH);
});
