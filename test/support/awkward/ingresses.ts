// Awkward Ingresses, and awkward ConfigMaps for their controller. The API server checks an Ingress in code, so there is no
// schema to draw them from.
import { backendOf, configMap, ingress, ingressConfig } from "../ingresses.ts";
import type { Manifest } from "../manifests.ts";
import { ANNOTATION_TABLE, awkwardHeaders, awkwardValue, CONFIG_TABLE, HEADER_MAP } from "./annotations.ts";
import { NAMES, NAMESPACES, type Ports } from "./hints.ts";
import type { Random } from "./random.ts";
import { draw, path, pattern, text } from "./text.ts";

const NAME = NAMES[0]!;
const named = (name: string) => ({ namespace: "default", name });
const ALLOWING = { "allow-snippet-annotations": "true", "annotations-risk-level": "Critical" };

/** The annotations without which those that match have no effect. */
const COMPANIONS: readonly (readonly [RegExp, Record<string, string>])[] = [
  [/^auth-tls-/, { "auth-tls-secret": NAME }],
  [/^auth-(type|secret|realm)/, { "auth-type": "basic", "auth-secret": NAME }],
  [/^auth-/, { "auth-url": `http://${NAME}.default.svc/`, "auth-signin": "https://a.invalid/" }],
  [/^satisfy/, { "auth-type": "basic", "auth-secret": NAME, "allowlist-source-range": "127.0.0.1" }],
  [/^limit-/, { "limit-rps": "1" }],
  [/^cors-/, { "enable-cors": "true" }],
  [/^(session-cookie|affinity)-/, { affinity: "cookie" }],
  [/^proxy-ssl-/, { "backend-protocol": "HTTPS", "proxy-ssl-secret": NAME, "proxy-ssl-name": "a.test" }],
  [/^proxy-redirect-/, { "proxy-redirect-from": "/", "proxy-redirect-to": "/a" }],
  [/^canary/, { canary: "true", "canary-by-header": "a", "canary-weight": "1" }],
  [/^permanent-redirect-/, { "permanent-redirect": "https://a.invalid" }],
  [/^temporal-redirect-/, { "temporal-redirect": "https://a.invalid" }],
  [/^(x-forwarded-prefix|rewrite-target)/, { "rewrite-target": "/$1" }],
  [/^(default-backend|disable-proxy-intercept)/, { "custom-http-errors": "404,503" }],
];

const SHARED_HOSTS = [
  undefined,
  "shared.invalid",
  "www.shared.invalid",
  "*.invalid",
  "0",
  `${"a.".repeat(123)}invalid`,
];

function pathOf(random: Random) {
  const [pathType, value] = random.pick([
    ["Prefix", "/"],
    ["Prefix", "/"],
    [random.pick(["Exact", "Prefix"]), random.pick(["/a", "/a/", "/é %", "/.well-known/acme-challenge/a"])],
    ["ImplementationSpecific", draw(random, path, { maxLength: 2000 })],
    ["ImplementationSpecific", `/${pattern(random)}`],
    ["ImplementationSpecific", random.pick(["/a(/|$)(.*)", "/(?!a|b/)(.*)", `/${text(random, { maxLength: 2000 })}`])],
  ]);
  const backend = random.pick([
    ...Array.from({ length: 8 }, () => backendOf(random.pick(NAMES))),
    { service: { name: NAME, port: random.pick([{ name: "tcp" }, { name: "none" }, { number: 65_535 }]) } },
    random.pick([backendOf("missing"), { resource: { kind: "Bucket", name: "a" } }]),
  ]);
  return { path: value, pathType, backend };
}

/** Has an awkward value for `focus`, and perhaps for other annotations. */
export function awkwardIngress(random: Random, name: string, focus = random.pick(Object.keys(ANNOTATION_TABLE))) {
  const others = random.chance(0.5) ? random.some(3, () => random.pick(Object.keys(ANNOTATION_TABLE))) : [];
  const names = [focus, ...others];
  const annotations: Record<string, string> = Object.assign(
    {},
    ...names.map((each) => COMPANIONS.find(([which]) => which.test(each))?.[1]),
    Object.fromEntries(names.map((each) => [each, awkwardValue(random, each, ANNOTATION_TABLE[each]!)])),
    random.chance(0.2) && { "postern.dev/waive": [...names, "use-regex"].join() },
  );
  const hosts = random.some(2, () => (random.chance(0.7) ? `${name}.invalid` : random.pick(SHARED_HOSTS)));
  const rules = [...hosts, ...(annotations["canary"] ? ["main.invalid"] : [])].map((host) => ({
    host,
    http: random.chance(0.95) ? { paths: random.some(random.chance(0.02) ? 40 : 3, () => pathOf(random)) } : undefined,
  }));
  const tls = [
    { hosts: hosts.filter((host) => host && random.chance(0.8)), secretName: random.pick([...NAMES, "none"]) },
  ];
  const spec = { ...(random.chance(0.2) && { tls }), ...(random.chance(0.2) && { defaultBackend: backendOf(NAME) }) };
  const namespace = random.chance(0.9) ? "default" : random.pick(NAMESPACES);
  return ingress(`${namespace}/${name}`, spec.defaultBackend && random.chance(0.2) ? [] : rules, annotations, spec);
}

/** The controller as a careful operator has it, and a path for canaries to join. */
export const SOUND_CONTROLLER: readonly Manifest[] = [
  ingressConfig({ configMapRef: named("nginx") }),
  configMap("nginx", { ...ALLOWING, "global-allowed-response-headers": "X-A,x-a,a,0,-,Host,Content-Length,X-Envoy-A" }),
  ingress("main", [
    { host: "main.invalid", http: { paths: [{ path: "/", pathType: "Prefix", backend: backendOf(NAME) }] } },
  ]),
];

export const headerMaps = (random: Random): Manifest[] =>
  NAMESPACES.map((namespace) => configMap(`${namespace}/${HEADER_MAP}`, awkwardHeaders(random)));

/** Has an awkward value for each of `keys`. They are waived, or else one of them would nearly always close every path. */
export function awkwardController(random: Random, keys: readonly string[], spare: Ports): Manifest[] {
  const target = () =>
    random.pick([`default/${NAME}:80`, `0/${NAME}:udp`, `default/${NAME}:80:PROXY`, "a/b:99999", text(random, {})]);
  const services = (name: string, port: number) =>
    configMap(name, Object.fromEntries([port, 0, 65_536, "a"].map((key) => [key, target()?.slice(0, 1000)])));
  const values = keys.map((key) => [key, awkwardValue(random, key, CONFIG_TABLE[key]!)]);
  return [
    ingressConfig({
      configMapRef: named("nginx"),
      tcpServicesRef: named("tcp"),
      udpServicesRef: named("udp"),
      defaultBackendRef: random.pick([undefined, { ...named(NAME), port: 80 }, { ...named("missing"), port: 1 }]),
      waive: random.chance(0.9) ? [...keys, "auth-snippet", "auth-url"] : [],
    }),
    configMap("nginx", { ...ALLOWING, ...Object.fromEntries(values) }),
    services("tcp", spare.TCP),
    services("udp", spare.UDP),
  ];
}
