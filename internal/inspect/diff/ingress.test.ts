import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import { diffOf } from "../../../test/support/changes.ts";
import { controller, FLAGS, ingress } from "../../../test/support/ingress-files.ts";
import * as m from "../../../test/support/manifests.ts";

const [ca, otherCa, site] = await Promise.all(["ca.test", "other.test", "web.test"].map((name) => selfSigned(name)));
const bcrypt = (letter: string) => `ann:$2y$05$${letter.repeat(53)}`;
const SURROUNDINGS = [
  m.authority("ca", ca!.cert),
  m.authority("other-ca", otherCa!.cert),
  m.opaqueSecret("users", { auth: bcrypt("a") }),
  m.opaqueSecret("other-users", { auth: bcrypt("b") }),
  m.secret("one", site!),
  m.secret("two", site!),
];

async function changes(olds: m.Manifest[], news: m.Manifest[]) {
  const complete = (own: m.Manifest[]) => [...controller(), ...SURROUNDINGS, ...own];
  const { diff, after } = await diffOf(complete(olds), complete(news), { ...FLAGS, allowExternalBackends: true });
  expect([...after.report.problems, ...after.failures]).toEqual([]);
  expect(JSON.stringify(diff)).not.toMatch(/\w@\w|\$2y\$|BEGIN CERT/);
  return [
    ...diff.access.map(({ change, check, details }) => [`${change} ${check}`, ...details].join("; ")),
    ...diff.refused.map(({ object }) => `refused ${object}`),
    ...diff.routing.map(({ before, after: now }) => `${before.result} => ${now.result}`),
    ...diff.settings.map(({ change }) => change),
    ...diff.doubts.map(({ message }) => message),
  ].map((line) => line.replaceAll(/Service default\/|, port 80|TrafficPolicy default\//g, ""));
}

const under = (spec: object, name = "p") => [
  m.route(`${name}-route`, [m.rule("/", "a")], { hostnames: ["web.test"] }),
  m.trafficPolicy(name, `HTTPRoute/${name}-route`, spec),
];
const caRef = (name: string) => ({ kind: "ConfigMap", name });
const IP = { ip: { allow: ["10.0.0.0/8"] } };
const BASIC = { basicAuth: { secretRef: { name: "users" } } };
const ANY = { ...IP, ...BASIC, satisfy: "Any" };
const MUTUAL = { clientCertificate: { caRef: caRef("ca") } };
const OPTIONAL = { clientCertificate: { caRef: caRef("ca"), optional: true } };
const limit = (rest: object) => ({ rateLimits: [{ requests: 5, per: "Second", ...rest }] });
const fallback = (name: string) => ({ fallback: { backendRef: { name, port: 80 } } });
const redirect = (location: string) => ({ respond: { statusCode: 302, location } });

test("rules that move to objects of other names and ages are no change", async () => {
  const spec = {
    ...ANY,
    ...MUTUAL,
    ...limit({ burst: 9 }),
    ...fallback("b"),
    forwardAuth: { url: "https://auth.test/check?to={URI}" },
    backendTLS: { serverName: "a.test", caRef: caRef("ca") },
    slashes: { repeated: "MatchMerged" },
  };
  expect(await changes(under(spec), under(spec, "q"))).toEqual([]);
});

test.each<[string, object, object, string[]]>([
  [
    "any for all",
    { ...IP, ...BASIC },
    ANY,
    ["lost ip of p; Passing basicAuth now suffices instead.", "lost basicAuth of p; Passing ip now suffices instead."],
  ],
  ["a further alternative", BASIC, ANY, ["lost basicAuth of p; Passing ip now suffices instead."]],
  ["an alternative fewer", ANY, BASIC, ["gained basicAuth of p; Passing ip no longer suffices instead."]],
  [
    "no alternative left",
    ANY,
    limit({}),
    ["lost ip of p", "lost basicAuth of p", "gained rateLimits of p", "requestHeaders.remove: authorization -> none"],
  ],
  ["no client certificate", MUTUAL, { hsts: { enabled: false } }, ["lost clientCertificate of p"]],
  [
    "an optional one",
    MUTUAL,
    OPTIONAL,
    ["lost part of clientCertificate of p; clientCertificate.optional: false -> true"],
  ],
  [
    "another CA",
    MUTUAL,
    { clientCertificate: { caRef: caRef("other-ca") } },
    ["changed clientCertificate of p; clientCertificate.ca.pem changes"],
  ],
  [
    "a burst and exempt clients",
    limit({}),
    limit({ burst: 9, exempt: ["10.0.0.0/8"] }),
    ["changed rateLimits of p; rateLimits: 5 in 1 s -> 5 in 1 s with a burst of 9 except from 10.0.0.0/8"],
  ],
  [
    "other bcrypt users",
    BASIC,
    { basicAuth: { secretRef: { name: "other-users" } } },
    ["changed basicAuth of p; basicAuth.users changes"],
  ],
  [
    "a backend's Host",
    { backendHost: "{Hostname}" },
    { backendHost: "in.{Hostname}" },
    ["a => a, with Host in.web.test"],
  ],
  ["a fallback", fallback("a"), fallback("b"), ["fallback.to: a -> b"]],
  [
    "a backend's CA",
    { backendTLS: { serverName: "a.test", caRef: caRef("ca") } },
    { backendTLS: { serverName: "a.test", caRef: caRef("other-ca") } },
    [expect.stringContaining("tls.bundle.name"), "tls.bundle.pems changes"],
  ],
  [
    "a fixed Location",
    redirect("https://a.test{URI}"),
    redirect("https://b.test{URI}"),
    [
      "302, as a fixed response to https://a.test/ => 302, as a fixed response to https://b.test/",
      expect.stringContaining("location=https://b.test{URI}"),
    ],
  ],
])("a policy: %s", async (_, before, after, expected) => {
  expect(await changes(under(before), under(after))).toEqual(expected);
});

test("an Ingress's changes are told in its own terms", async () => {
  const guarded = ingress("web", { "allowlist-source-range": "10.0.0.0/8" }, { paths: ["/app"] });
  expect(await changes([guarded], [ingress("web", {}, { paths: ["/app"] })])).toEqual([
    "lost ip of Ingress default/web",
  ]);
  expect(await changes([ingress("web", {}, { tls: "one" })], [ingress("web", {}, { tls: "two" })])).toEqual([
    "certificates: default/one -> default/two",
  ]);
});

test("closing a path loses no access rule, and a waiver does", async () => {
  const guards = { "allowlist-source-range": "10.0.0.0/8" };
  const closed = ingress("web", { ...guards, "enable-modsecurity": "true" });
  const closing = await changes([ingress("web", guards)], [closed]);
  expect(closing.filter((line) => /^(lost|closed)/.test(line))).toEqual(["closed the rule cannot be served"]);
  const waived = ingress("web", { ...guards, "enable-modsecurity": "true", "postern.dev/waive": "enable-modsecurity" });
  expect(await changes([closed], [waived])).toContain("lost fixed refusal");
});
