import { expect, test } from "vitest";
import { selfSigned } from "../../../test/support/certificates.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { valuesIn } from "../../inspect/snapshot.ts";

const secret = m.secret("tls", await selfSigned("a.test"));
const admin = { name: "admin", hostname: "admin.test" };
const passthrough = { name: "twin", protocol: "TLS", port: 443, hostname: "admin.test", tls: { mode: "Passthrough" } };

/** What answers for each hostname, where a hostless route is attached to every listener. */
function answers(own: object[], ...sets: object[][]): string[] {
  const pipeline = createTestPipeline();
  const parentRefs = [{ name: "main" }, ...sets.map((_, index) => ({ kind: "ListenerSet", name: `set${index}` }))];
  pipeline.change([
    m.gatewayClass("postern"),
    secret,
    m.service("web"),
    m.gateway("main", own, { allowedListeners: { namespaces: { from: "Same" } } }),
    ...sets.map((listeners, index) =>
      m.object("ListenerSet", `set${index}`, { parentRef: { name: "main" }, listeners }),
    ),
    m.route("web", [m.rule("/", "web")], { parentRefs }),
  ]);
  return valuesIn(pipeline.ir.listeners)
    .flatMap(({ chains }) => chains)
    .flatMap(({ type, name, serverName }) =>
      type !== "http"
        ? `SNI ${serverName}: ${type}`
        : valuesIn(pipeline.ir.virtualHosts)
            .filter(({ routeConfiguration }) => routeConfiguration === name)
            .map(({ hostname, misdirected, rules: [first] }) => {
              const answer = first && "status" in first.action ? first.action.status : first?.action.type;
              return `Host ${hostname}: ${misdirected ? 421 : answer}`;
            }),
    )
    .sort();
}

const CLOSED = ["Host *: forward", "Host admin.test: 421", "SNI admin.test: closed"];
const wide = m.https(443, ["tls"]);
const secure = m.https(443, ["tls"], admin);

test.each([
  ["in a Gateway", [wide, secure, passthrough], []],
  ["in the other order", [passthrough, secure, wide], []],
  ["in a ListenerSet", [wide], [[secure, passthrough]]],
  ["under a later ListenerSet's wider listener", [secure, passthrough], [[wide]]],
  ["that a later ListenerSet asks for too", [wide, secure, passthrough], [[secure]]],
])("listeners that conflict %s keep their hostname from the wider one", (_, own, sets) => {
  expect(answers(own, ...sets)).toEqual(CLOSED);
});

test("a later ListenerSet cannot serve a port on which protocols conflict", () => {
  expect(answers([m.http(443, admin), { ...secure, name: "other" }], [m.http(443)])).toEqual([]);
});

test("a listener with a misspelt protocol keeps its hostname, and one for another implementation does not", () => {
  expect(answers([wide, { ...secure, protocol: "https" }])).toEqual(CLOSED);
  expect(answers([m.http(80), m.http(80, { ...admin, protocol: "HTP" })])).toEqual([
    "Host *: forward",
    "Host admin.test: 500",
  ]);
  expect(answers([m.http(80), m.http(80, { ...admin, protocol: "example.com/other" })])).toEqual(["Host *: forward"]);
});

test.each([
  ["the hostname", [secure], [secure, passthrough], ["Host admin.test: forward"]],
  ["the port", [wide], [m.http(443, admin)], ["Host *: forward"]],
  [
    "the hostname to a listener that is valid",
    [secure],
    [{ ...secure, protocol: "https" }],
    ["Host admin.test: forward"],
  ],
])("a ListenerSet that loses %s closes nothing", (_, own, set, expected) => {
  expect(answers(own, set)).toEqual(expected);
});
