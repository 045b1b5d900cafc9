// A Gateway under `postern run`, on which each test has hostnames and policies of its own.
import { createHash } from "node:crypto";
import type { RequestOptions } from "node:https";
import { expect, vi } from "vitest";
import * as m from "./manifests.ts";
import { freePort } from "./ports.ts";
import { PATIENCE, runManifests, type SpawnOptions } from "./postern.ts";
import { send, startBackend } from "./traffic.ts";

export const htpasswd = (user: string, password: string) =>
  `${user}:{SHA}${createHash("sha1").update(password).digest("base64")}`;

export const basic = (user: string, password: string) => ({ authorization: `Basic ${btoa(`${user}:${password}`)}` });

/** A route for the host NAME.test. By default it sends everything to the backend "web". */
export const site = (key: string, rules: object[] = [m.rule("/", "web")], spec: object = {}) =>
  m.route(key, rules, { hostnames: [`${key.split("/").at(-1)}.test`], ...spec });

/** Returns a function that sends "NAME/path" to NAME.test, from 127.0.0.1 unless `localAddress` says otherwise. */
export const requestsTo =
  (port: number) =>
  (hostAndPath: string, headers: object = {}, options: RequestOptions = {}, payload?: string) => {
    const [, name, path] = /^([^/]*)(.*)$/.exec(hostAndPath)!;
    return send(port, path || "/", { headers: { host: `${name}.test`, ...headers }, ...options }, payload);
  };

export async function startPolicyGateway(listeners: object[] = [], args: string[] = [], options?: SpawnOptions) {
  const [port, web] = [await freePort(), await startBackend("web")];
  let version = 0;
  const manifestsWith = (more: readonly m.Manifest[], spec?: object) => [
    m.gatewayClass("postern"),
    m.gateway("main", [m.http(port, { allowedRoutes: { namespaces: { from: "All" } } }), ...listeners], spec),
    ...m.backedService("web", web),
    // Routes are sent last and together, so once this one is live, so is all the rest.
    site("version", [{}]),
    m.trafficPolicy("version", "HTTPRoute/version", {
      respond: { statusCode: 200, body: String(++version) },
      skipInheritedAccess: true,
      httpsRedirect: { enabled: false },
    }),
    ...more,
  ];
  const postern = await runManifests(manifestsWith([]), args, options);
  const get = requestsTo(port);

  return {
    port,
    web,
    postern,
    get,
    status: async (...request: Parameters<typeof get>) => (await get(...request)).status,
    /** Replaces what the last call added, and waits until that is live. A Gateway's access rules must exempt "default" or /version. */
    async apply(more: readonly m.Manifest[], gatewaySpec?: object) {
      postern.write(manifestsWith(more, gatewaySpec));
      await vi.waitFor(
        async () => expect((await get("version/version")).body, postern.summary()).toBe(String(version)),
        PATIENCE,
      );
      expect(await postern.metric("postern_xds_nacks_total"), postern.output.stderr).toBe(0);
    },
    async stop() {
      await postern.stop();
      web.stop();
    },
  };
}

export type PolicyGateway = Awaited<ReturnType<typeof startPolicyGateway>>;
