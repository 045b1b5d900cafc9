import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline, type TestPipeline } from "../../../test/support/pipeline.ts";
import { Field } from "../../object/field.ts";
import { titleOf } from "../../object/ref.ts";
import { addressRanges, checkedRanges } from "../values/address-ranges.ts";

const pair = await selfSigned("a.test");

function configured(ofClass: object, ofGateway: object, ...more: m.Manifest[]): TestPipeline {
  const pipeline = createTestPipeline();
  const listeners = [m.http(80), m.https(443, ["tls"]), { name: "tcp", protocol: "TCP", port: 25 }];
  pipeline.change([
    m.gatewayClass("postern", m.parametersRef("defaults", "postern-system")),
    m.proxyConfig("postern-system/defaults", ofClass),
    m.gateway("team/web", listeners, { infrastructure: m.parametersRef("own") }),
    m.proxyConfig("team/own", ofGateway),
    m.secret("team/tls", pair),
    ...more,
  ]);
  return pipeline;
}

test.each([
  [
    ["10.1.2.3/9", "10.0.0.0/9", "10.0.0.1"],
    ["10.0.0.0/9", "10.0.0.1/32"],
  ],
  [["2001:DB8:ffff::1/33", "2001:db8:8000::/33"], ["2001:db8:8000:0:0:0:0:0/33"]],
  [
    ["::1.2.3.4", "1::"],
    ["0:0:0:0:0:0:102:304/128", "1:0:0:0:0:0:0:0/128"],
  ],
  [
    ["::ffff:10.0.0.0/104", "0:0:0:0:0:ffff:10.0.0.0/104", "0::FFFF:a00:1/104", "10.0.0.0/8", "::0:ffff:c000:201"],
    ["10.0.0.0/8", "192.0.2.1/32"],
  ],
  [["::ffff:0:0/96"], ["0.0.0.0/1", "128.0.0.0/1"]],
  [
    ["1.2.3.4/0", "0.0.0.0/1"],
    ["0.0.0.0/1", "128.0.0.0/1"],
  ],
])("the ranges %j are %j", (texts, expected) => {
  expect(addressRanges(texts).map(({ address, length }) => `${address}/${length}`)).toEqual(expected);
});

test.each([
  "010.0.0.1",
  "10.1",
  "0x0a.0.0.1",
  "10.0.0.0/33",
  "10.0.0.0/",
  "fe80::1%eth0",
  "::ffff:10.0.0.0/8",
  "::/129",
])("%s is refused as a range", (text) => {
  const field = Field.of({ kind: "TrafficPolicy", namespace: "default", name: "p" }, "deny");
  expect(checkedRanges(["::1", text], field)).toMatchObject({
    field: ["deny", 1],
    message: expect.stringContaining("deny[1]"),
  });
});

test.each([
  [{ clientAddress: { trustedRanges: ["10.0.0.0/33"] } }, "must be an IP address, or a range"],
  [{ clientAddress: { proxyProtocol: { from: ["balancer"] } } }, "must be an IP address, or a range"],
  [{ clientAddress: { trustedRanges: ["::1"], trustedHops: 1 } }, "set only one of"],
  [{ tls: { minVersion: "TLSv1.3", maxVersion: "TLSv1.2" } }, "must not exceed"],
  [{ tls: { ciphers: ["RC4-MD5"] } }, "ciphers"],
  [{ http: { upgrades: ["Connect"] } }, "bypass the routes"],
  [{ http: { upgrades: ["h2c"] } }, "bypass the routes"],
  [{ accessLog: { requestHeaders: ["a)% %REQ(cookie"] } }, "requestHeaders"],
])("%j is not admitted", (spec, message) => {
  expect(() => configured({}, spec)).toThrow(message);
});

test.each([
  [{ clientAddress: { trustedHops: 1 } }, { clientAddress: { trustedRanges: ["::1"] } }, { trustedHops: undefined }],
  [{ clientAddress: { trustedRanges: ["::1"] } }, { clientAddress: { trustedHops: 0 } }, { trustedRanges: undefined }],
  [{ tls: { minVersion: "TLSv1.3" } }, { tls: { maxVersion: "TLSv1.2" } }, { tls: { maxVersion: "TLSv1.3" } }],
  [{}, { http: { upgrades: ["WebSocket", "A", "a"] } }, { upgrades: ["a"] }],
])("a class's %j and a Gateway's %j give %j", (ofClass, ofGateway, expected) => {
  expect(configured(ofClass, ofGateway).ir.listeners.get("team/web|tcp-80")?.clients).toMatchObject(expected);
});

test.each([
  [{ clientAddress: { proxyProtocol: { mode: "Required" } } }, [25, 80, 443]],
  [{ limits: { connections: 1 } }, [25, 80, 443]],
  [
    { clientAddress: { trustedRanges: ["::1"] }, timeouts: { connectionAge: "1s" }, accessLog: { enabled: true } },
    [80, 443],
  ],
  [{ tls: { minVersion: "TLSv1.3" } }, [443]],
  [{ timeouts: { tcpIdle: "1s" }, http: { escapedSlashes: "Keep" }, metrics: { perRoute: true } }, []],
])("%j drains the ports %j", (spec, expected) => {
  const [before, after] = [configured({}, {}), configured({}, spec)];
  const version = ({ resources }: TestPipeline, port: number) =>
    resources.listeners?.get(`team/web|tcp-${port}`)?.version;
  expect([25, 80, 443].filter((port) => version(before, port) !== version(after, port))).toEqual(expected);
});

const otlp = (name: string, namespace?: string) => ({
  accessLog: { otlp: { backendRef: { namespace, name, port: 80 } } },
});
const external = m.manifest("v1", "Service", "team/outside", {
  spec: { type: "ExternalName", externalName: "a.example", ports: [{ port: 80 }] },
});

test.each([
  [otlp("logs"), {}, "Service postern-system/logs", "All references are resolved"],
  [otlp("logs", "postern-system"), otlp("logs"), "Service team/logs", "All references are resolved"],
  [otlp("logs"), otlp("logs", "postern-system"), undefined, "Create a ReferenceGrant in postern-system"],
  [{}, otlp("outside"), undefined, "--allow-external-backends"],
])("with a class's %j and a Gateway's %j, the log goes to %s", (ofClass, ofGateway, object, message) => {
  const pipeline = configured(ofClass, ofGateway, m.service("postern-system/logs"), m.service("team/logs"), external);
  const targets = [...pipeline.ir.backends.entries()].map(([, { target }]) => target);
  expect(targets.map(({ ref }) => titleOf(ref))).toEqual(object ? [object] : []);
  expect(pipeline.statuses.Gateway.get("team/web")?.conditions).toMatchObject([
    { type: "Accepted", status: "True" },
    { type: "Programmed", status: "True" },
    { type: "ResolvedRefs", message: expect.stringContaining(message) },
    {},
  ]);
});
