import { expect, test } from "vitest";
import * as m from "../../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../../test/support/pipeline.ts";

/** Each route, as "GATEWAY LISTENER HOSTNAME". */
const PLACES = [
  "main a app.shop.test",
  "main a blog.shop.test",
  "main a *",
  "main b app.shop.test",
  "main b *.shop.test",
  "main b other.test",
  "far a shop.test",
  "far a *",
];

/** The places whose hosts hide login cookies, while the first has a login. Its Secret is missing, which must not matter. */
function marked(login: string, more: object = {}): string[] {
  const pipeline = createTestPipeline();
  const routes = PLACES.map((place, index) => {
    const [name, sectionName, hostname] = place.split(" ");
    const spec = { parentRefs: [{ name, sectionName }], hostnames: hostname === "*" ? undefined : [hostname] };
    return m.route(`r${index}`, [m.rule("/", "web")], spec);
  });
  const oidc = { issuer: "https://id.test", clientID: "app", clientSecretRef: { name: "client" }, ...more };
  const policy = m.trafficPolicy("login", `HTTPRoute/r${PLACES.indexOf(login)}`, { oidc });
  const hosts = () =>
    Array.from(pipeline.ir.virtualHosts.entries(), ([, host]) => host)
      .filter(({ getsLoginCookies }) => getsLoginCookies)
      .map(({ gateway, origin, hostname }) => `${gateway.split("/")[1]} ${origin.section} ${hostname}`);
  pipeline.change([
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(80, { name: "a" }), m.http(81, { name: "b" })]),
    m.gateway("far", [m.http(82, { name: "a" })]),
    ...routes,
    policy,
  ]);
  const found = hosts();
  pipeline.change([], [policy]);
  expect(hosts()).toEqual([]);
  return PLACES.filter((place) => found.includes(place));
}

test("a login's cookies are hidden wherever its hostname is served, and nowhere else", () =>
  expect(marked("main a app.shop.test")).toEqual([
    "main a app.shop.test",
    "main b app.shop.test",
    "main b *.shop.test",
  ]));

test("those of a login with no hostname are hidden on its whole Gateway, and on no other", () =>
  expect(marked("main a *")).toEqual(PLACES.filter((place) => place.startsWith("main"))));

test("those with a cookieDomain are hidden on every host that may be in it", () =>
  expect(marked("main a app.shop.test", { cookieDomain: "shop.test" })).toEqual(
    PLACES.filter((place) => !place.endsWith("other.test")),
  ));
