// Lets one tenant write awkward objects that aim at another's hostnames, ports, Services and Secrets, and gathers all that
// changes for that other tenant, in the translation and in a real Envoy.
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { valuesIn } from "../../../internal/inspect/snapshot.ts";
import { titleOf } from "../../../internal/object/ref.ts";
import { KINDS, type KindName } from "../../../internal/table/kinds.ts";
import { selfSigned } from "../certificates.ts";
import { ingress, ingressConfig, ingressRule } from "../ingresses.ts";
import * as m from "../manifests.ts";
import { admitted, putObject, removeObject, type TestPipeline } from "../pipeline.ts";
import { basic } from "../policies.ts";
import { listed, listenerSet, MAIN, onSet, sharedGateway, since, site, streamRoute, withMetadata } from "../tenants.ts";
import { answersFor } from "../tenant-answers.ts";
import { host, send, startBackend } from "../traffic.ts";
import { LABELS, NAMES } from "./hints.ts";
import { Random } from "./random.ts";
import { startRig } from "./rig.ts";
import { awkwardObjects, soundObjects } from "./scene.ts";

/** It is in the names and values of all the owner's objects, and in nothing that the rival writes or may know. */
const PRIVATE = "confidential";
const [OWNER, RIVAL] = ["owner", "0"];

const PASSWORD_HASH = "{SHA}W6ph5Mm5Pz8GgiULbPgzG37mj9g=";

const OWNED = ["shop.test", "*.apps.test", "secure.test", "legacy.test", "db.test"];
const WANTED = [...OWNED, "www.apps.test", "*.eu.apps.test", "*.test", "rival.example", "*.rival.example"];
const VISITED = ["shop.test", "www.apps.test", "www.eu.apps.test", "secure.test", "legacy.test"];
const PATHS = ["/", "/api/x", "/admin", "/login", ...NAMES.map((name) => `/${name}`)];

const PAIR = await selfSigned(["secure.test", "legacy.test"]);
const RIVALS_PAIR = await selfSigned(WANTED);

const MODES = {
  Shared: {},
  FirstClaim: { ownership: "FirstClaim" },
  Listed: listed({ ...Object.fromEntries(OWNED.map((name) => [name, OWNER])), "*.test": RIVAL, "*.example": RIVAL }),
};

type Rig = Awaited<ReturnType<typeof startRig>>;

function operatorObjects({ ports }: Rig, mode: keyof typeof MODES): m.Manifest[] {
  const listeners = [
    m.http(ports.HTTP),
    m.https(ports.HTTPS, ["default"]),
    { name: "tls", protocol: "TLS", port: ports.TLS, tls: { mode: "Passthrough" } },
    { name: "tcp", protocol: "TCP", port: ports.TCP },
    { name: "udp", protocol: "UDP", port: ports.UDP },
  ];
  return [...sharedGateway(listeners, { hostnames: MODES[mode] }), m.secret("default", RIVALS_PAIR), ingressConfig()];
}

/** Its Services and Secrets include the `NAMES`, which the rival's references name. */
function ownerObjects({ ports, spare }: Rig, backend: m.Target): m.Manifest[] {
  const key = (name: string) => `${OWNER}/${PRIVATE}-${name}`;
  const secure = { hostname: "secure.test" };
  const users = `${PRIVATE}:${PASSWORD_HASH}`;
  return [
    ...["web", ...NAMES].flatMap((name) => m.backedService(`${OWNER}/${name}`, backend)),
    ...NAMES.map((name) =>
      m.opaqueSecret(`${OWNER}/${name}`, { "tls.crt": PAIR.cert, "tls.key": PAIR.key, auth: users }),
    ),
    m.secret(key("pair"), PAIR),
    site(key("api"), ["shop.test", "*.apps.test"], `/api`),
    site(key("admin"), "shop.test", "/admin"),
    site(key("path"), "shop.test", `/${PRIVATE}`),
    m.trafficPolicy(key("admin"), `HTTPRoute/${PRIVATE}-admin`, { basicAuth: { secretRef: { name: NAMES[0] } } }),
    listenerSet(key("set"), m.https(ports.HTTPS, [`${PRIVATE}-pair`], secure), m.http(spare.HTTP, secure)),
    site(key("secure"), undefined, "/", onSet(`${PRIVATE}-set`)),
    ingress(
      key("legacy"),
      [ingressRule("legacy.test", { "/api": "web" })],
      { "ssl-redirect": "false" },
      { tls: [{ secretName: `${PRIVATE}-pair` }] },
    ),
    streamRoute("TLSRoute", key("db"), { hostnames: ["db.test"] }),
    streamRoute("TCPRoute", key("db")),
  ].map((each) => since(2020, each));
}

/** Every namespaced object of a scene, in the rival's namespace, older than the owner's, and mostly for the owner's hostnames. */
function rivalObjects(seed: string, { ports, spare, backend }: Rig): m.Manifest[] {
  const random = new Random(`${seed}-hostnames`);
  const aim = (hostname: unknown) => (random.chance(0.8) ? random.pick(WANTED) : hostname);
  function retarget(this: Record<string, unknown>, field: string, value: unknown): unknown {
    if (field === "namespace" && value === RIVAL) return OWNER;
    if ((field === "hostnames" || field === "hosts") && Array.isArray(value)) return value.map(aim);
    const isOfListener = field === "hostname" && "protocol" in this;
    return isOfListener || (field === "host" && "http" in this) ? aim(value) : value;
  }
  const awkward = awkwardObjects(seed, "experimental", ports, spare)
    // A Gateway of its own would have a proxy of its own.
    .filter(({ kind }) => kind !== "Gateway" && (kind === "Pod" || KINDS[kind as KindName].namespaced))
    .map((each) => JSON.parse(JSON.stringify(each), retarget) as m.Manifest);
  const sound = soundObjects(ports, backend).filter(
    ({ kind, metadata }) => metadata.namespace === RIVAL && !kind.endsWith("Route"),
  );
  const plain = [
    ...m.backedService("web", backend),
    m.secret("pair", RIVALS_PAIR),
    ...PATHS.map((path, index) => site(`plain-${index}`, random.pick(WANTED), path)),
    m.object("ListenerSet", "plain", {
      parentRef: MAIN,
      listeners: [m.https(ports.HTTPS, ["pair"], { hostname: random.pick(WANTED) })],
    }),
    m.manifest(
      "v1",
      "ConfigMap",
      "claims",
      { data: { gateway: "default/main", holder: RIVAL, names: OWNED.join("\n") } },
      { labels: { ...LABELS, "postern.dev/claims": "true" } },
    ),
  ];
  return [...[...sound, ...plain].map(admitted), ...awkward].map((each) =>
    since(2000, withMetadata(each as m.Manifest, { namespace: RIVAL })),
  );
}

/** All that the translation has for the owner. */
function ownersPart({ ir, statuses }: TestPipeline): Record<string, unknown> {
  const mentionsOwner = (value: unknown) => /\bowner\b/.test(JSON.stringify(value));
  const isOwned = (hostname: string) => OWNED.includes(hostname) || hostname.endsWith(".apps.test");
  const ofOwner = ([key]: [string, unknown]) => key.startsWith(`${OWNER}/`);
  return {
    // A listener also has a host for the names of narrower listeners, which answers 421.
    hosts: [...ir.virtualHosts.entries()].filter(([, each]) => isOwned(each.hostname) && !each.misdirected).sort(),
    streams: valuesIn(ir.tcpProxies).filter(({ origin }) => origin.namespace === OWNER),
    backends: valuesIn(ir.backends).filter(({ target }) => mentionsOwner(target)),
    certificates: valuesIn(ir.certificates).filter(({ secretRef }) => secretRef.namespace === OWNER),
    passwords: valuesIn(ir.accessListeners).filter((each) => JSON.stringify(each).includes(PRIVATE)),
    ...Object.fromEntries(
      Object.entries(statuses).map(([kind, all]) => [`${kind} status`, [...all.entries()].filter(ofOwner).sort()]),
    ),
  };
}

async function certificateFor(port: number, servername: string): Promise<string | undefined> {
  const socket = connect({ host: "127.0.0.1", port, servername, rejectUnauthorized: false });
  await once(socket, "secureConnect");
  const fingerprint = socket.getPeerX509Certificate()?.fingerprint;
  socket.destroy();
  return fingerprint;
}

/** What the owner's clients get from Envoy. */
async function ownersTraffic({ ports }: Rig): Promise<Record<string, unknown>> {
  const answers: Record<string, unknown> = {};
  for (const name of VISITED) {
    for (const path of PATHS) {
      const headers = { ...host(name).headers, ...basic(PRIVATE, "password"), cookie: "a=b" };
      const replies = [
        await send(ports.HTTP, path, { headers }),
        await send(ports.HTTPS, path, { headers, servername: name }),
      ];
      answers[name + path] = replies.map(({ backend, status }) => backend ?? status);
    }
    answers[name] = await certificateFor(ports.HTTPS, name);
  }
  return { ...answers, tcp: (await send(ports.TCP, "/")).backend };
}

export interface TenantOutcome {
  readonly faults: string[];
  /** How many of the rival's routes were served, and how many were refused for their hostnames. */
  readonly served: number;
  readonly refused: number;
}

/** Asks every command as the rival, and returns the answers that hold the owner's data. */
async function leaksIn({ pipeline, ports }: Rig, objects: readonly m.Manifest[]): Promise<string[]> {
  const asRival = answersFor(pipeline, RIVAL);
  const urls = VISITED.flatMap((name) =>
    ["/admin", "/api", "/"].flatMap((path) => [
      `http://${name}:${ports.HTTP}${path}`,
      `https://${name}:${ports.HTTPS}${path}`,
    ]),
  );
  const titles = objects
    .filter(({ kind }) => /Route$|^(ListenerSet|Ingress|TrafficPolicy)$/.test(kind))
    .map((each) => titleOf({ kind: each.kind, ...each.metadata }));
  const answers = {
    status: asRival.status(),
    fleet: asRival.fleet(),
    explain: urls.map((url) => asRival.explain(url)),
    rules: [...titles, `HTTPRoute ${OWNER}/web`].map(asRival.rules),
    wait: await asRival.wait(...titles),
    diff: await asRival.diff(site(`${RIVAL}/probe`, [...OWNED, "probe.example"]), site(`${RIVAL}/hostless`, undefined)),
  };
  const ownersData = new RegExp(`.{0,200}(${PRIVATE}|${OWNER}/web|${PASSWORD_HASH.slice(5, 15)}).{0,100}`);
  return Object.entries(answers).flatMap(([command, answer]) => {
    const text = JSON.stringify(answer);
    const leak = ownersData.exec(text)?.[0];
    if (leak) return `${command} shows ${leak}`;
    return command === "diff" && !text.includes(`${RIVAL}/probe`) ? `diff compares nothing: ${text}` : [];
  });
}

export async function playTenants(seeds: readonly string[], mode: keyof typeof MODES): Promise<TenantOutcome> {
  const [rig, backend] = [await startRig(), await startBackend(OWNER)];
  const { pipeline, settle } = rig;
  const observe = async () => ({ ...ownersPart(pipeline), ...(await ownersTraffic(rig)) });
  const outcome = { faults: [] as string[], served: 0, refused: 0 };
  try {
    pipeline.change([...operatorObjects(rig, mode), ...ownerObjects(rig, backend)]);
    outcome.faults.push(...(await settle()), ...(await settle()));
    const before: Record<string, unknown> = await observe();
    const expected = {
      "shop.test/admin": [OWNER, OWNER],
      tcp: OWNER,
      "legacy.test": new X509Certificate(PAIR.cert).fingerprint,
    };
    for (const [name, value] of Object.entries(expected))
      if (!isDeepStrictEqual(before[name], value)) outcome.faults.push(`At the start, ${name} is ${before[name]}`);

    for (const seed of seeds) {
      const objects = rivalObjects(seed, rig);
      for (const each of objects) putObject(pipeline.provider, each);
      const found = [...(await settle()), ...(await settle())];
      for (const [name, value] of Object.entries(await observe()))
        if (!isDeepStrictEqual(value, before[name]))
          found.push(`${name} was\n${JSON.stringify(before[name])}\nand is\n${JSON.stringify(value)}`);
      found.push(...(await leaksIn(rig, objects)));
      outcome.faults.push(...found.map((fault) => `${seed}: ${fault.slice(0, 3000)}`));

      const reasons = [...pipeline.statuses.HTTPRoute.entries()]
        .filter(([key]) => key.startsWith(`${RIVAL}/`))
        .map(([, { parents }]) => parents[0]?.conditions[0]?.reason);
      outcome.served += reasons.filter((reason) => reason === "Accepted").length;
      outcome.refused += reasons.filter((reason) => reason === "HostnameNotOwned").length;
      for (const each of objects) removeObject(pipeline.provider, each);
    }
  } finally {
    backend.stop();
    await rig.stop();
  }
  return outcome;
}
