// Sends generated spellings through Envoy to generated hosts with mixed access, and holds what arrives against the reference.
import { expect } from "vitest";
import { Random } from "../support/awkward/random.ts";
import * as m from "../support/manifests.ts";
import { type PolicyGateway, site } from "../support/policies.ts";
import { generateFarRequest, generateRequest, generateRules, KEYS } from "./generator.ts";
import { type Request, type Rule, rulesOver } from "./reference.ts";

const HOSTS = 8;

export interface Tally {
  /** Requests that reached the backend. */
  served: number;
  /** Requests that were refused, though they had the key of the rule that takes them as they are sent. */
  guarded: number;
}

function manifestsOf(host: string, rules: readonly Rule[]): m.Manifest[] {
  const ofRoute = rules.map(({ type, path: value, method, query }, index) => ({
    name: `r${index}`,
    matches: [{ path: { type, value }, method, queryParams: query && [{ name: query[0], value: query[1] }] }],
    backendRefs: [{ name: "web", port: 80 }],
    filters: [
      { type: "ResponseHeaderModifier", responseHeaderModifier: { set: [{ name: "x-rule", value: `${index}` }] } },
    ],
  }));
  const policies = KEYS.flatMap((key) => {
    const targets = rules.flatMap((rule, index) => (rule.key === key ? `HTTPRoute/${host}/r${index}` : []));
    const apiKeys = { secretRef: { name: "keys" }, header: `x-key-${key}` };
    return targets.length > 0 ? m.trafficPolicy(`${host}-${key}`, targets, { apiKeys }) : [];
  });
  return [site(host, ofRoute), ...policies];
}

/** More overlapping rules than get copies, under a path of their own. The whole host then refuses other spellings. */
function crowd(host: string): m.Manifest[] {
  const canaries = Array.from({ length: 64 }, (_, n) => ({
    ...m.prefix("/crowd"),
    headers: [{ name: "x-n", value: `${n}` }],
  }));
  const paths = Array.from({ length: 8 }, (_, n) => m.prefix(`/crowd/${n}`));
  const rules = [m.rule("/", "web", { matches: canaries }), m.rule("/", "web", { name: "closed", matches: paths })];
  return [
    site(`${host}-crowd`, rules, { hostnames: [`${host}.test`] }),
    m.trafficPolicy(`${host}-crowd`, `HTTPRoute/${host}-crowd/closed`, { ip: { allow: ["192.0.2.1"] } }),
  ];
}

export async function compare(
  gateway: Pick<PolicyGateway, "apply" | "get" | "web">,
  seed: number,
  requestsPerHost: number,
  tally: Tally,
  isCrowded = false,
) {
  const random = new Random(`spellings ${seed}`);
  const hosts = Array.from({ length: HOSTS }, (_, index) => ({ host: `h${index}`, rules: generateRules(random) }));
  await gateway.apply([
    m.opaqueSecret("keys", { "api-keys": "client:secret" }),
    ...hosts.flatMap(({ host, rules }) => [...manifestsOf(host, rules), ...(isCrowded ? crowd(host) : [])]),
  ]);

  let arrived: string | undefined;
  const record = ({ url }: { url?: string }) => (arrived = url);
  gateway.web.server.on("request", record);
  async function ask(host: string, { method, url, override }: Request, keys: readonly number[]) {
    const headers = Object.fromEntries(keys.map((key) => [`x-key-${key}`, "secret"]));
    arrived = undefined;
    const reply = await gateway.get(
      host + url,
      { ...headers, ...(override && { "x-http-method-override": override }) },
      { method },
    );
    return { status: reply.status, rule: Number(reply.headers["x-rule"]), url: arrived as string | undefined };
  }

  for (const { host, rules } of hosts) {
    for (let count = 0; count < requestsPerHost; count++) {
      const request = generateRequest(random, rules);
      const keys = KEYS.filter(() => random.chance(0.4));
      const context = `seed ${seed}: ${JSON.stringify({ request, keys, rules })}`;
      const { url, rule } = await ask(host, request, keys);
      if (url !== undefined) {
        const demanded = [...rulesOver(rules, { ...request, url })].flatMap(({ key }) => key ?? []);
        expect(keys, context).toEqual(expect.arrayContaining(demanded));
        tally.served++;
        continue;
      }
      const { key } = rules[rule] ?? {};
      if (key === undefined || keys.includes(key)) tally.guarded++;
      // Unless the host is crowded, only a hidden `..` or host is refused whatever the credentials.
      const withAll = await ask(host, request, KEYS);
      expect(withAll.status, context).toBeOneOf(
        isCrowded || /\.\.|%252e%252e|^(\/|\\|%2e\/){2}/.test(request.url) ? [200, 400] : [200],
      );
    }

    const far = generateFarRequest(random);
    const { url } = await ask(host, far, [rules.at(-1)!.key ?? []].flat());
    expect(url, `seed ${seed}: ${JSON.stringify({ far, rules })}`).toBe(far.url);
  }
  gateway.web.server.off("request", record);
}
