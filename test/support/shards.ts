// Gateways whose proxy holds their routes in shards.
import { expect, vi } from "vitest";
import type { XdsServer } from "../../internal/xds/server/server.ts";
import * as m from "./manifests.ts";
import { PATIENCE } from "./postern.ts";

/** Routes to the backend "a" for the hosts PREFIX-0.example and so on. `count` is a multiple of 16. */
export const manyHosts = (prefix: string, count: number) =>
  Array.from({ length: count / 16 }, (_, route) =>
    m.route(`${prefix}-${route}`, [m.rule("/", "a")], {
      hostnames: Array.from({ length: 16 }, (_, index) => `${prefix}-${route * 16 + index}.example`),
    }),
  );

/** Resolves when the server's one proxy has answered for every change, as `postern wait` would. */
export const caughtUp = (server: XdsServer) =>
  vi.waitFor(() => expect(server.proxies().map(({ state }) => state !== "behind")).toEqual([true]), {
    ...PATIENCE,
    interval: 5,
  });
