import { expect, test } from "vitest";
import { Random } from "../../../test/support/awkward/random.ts";
import * as m from "../../../test/support/manifests.ts";
import { createTestPipeline } from "../../../test/support/pipeline.ts";
import { sharedGateway, since, site } from "../../../test/support/tenants.ts";
import { valuesIn } from "../../inspect/snapshot.ts";
import { intersect } from "../host/hostnames.ts";

const HOSTNAMES = ["*.x", "a.x", "b.x", "*.a.x", "c.a.x", "d.a.x", "*.c.a.x", "e.c.a.x", "*.y", "a.y"];

test.each([1, 2, 3, 4])(
  "through the edits of seed %i, no two namespaces overlap, and none loses a claim that has not expired",
  (seed) => {
    const random = new Random(`claims-${seed}`);
    const { change, routes, claims, expiredClaims } = createTestPipeline();
    change(sharedGateway([m.http(80)], { hostnames: { ownership: "FirstClaim" } }));
    const someRoute = () => {
      const key = `${random.pick(["a", "b", "c"])}/r${random.below(2)}`;
      return since(2000 + random.below(3), site(key, random.pick(HOSTNAMES)));
    };
    const holders = new Map<string, string>();
    let handovers = 0;

    for (let step = 0; step < 100; step++) {
      const unused = [...claims.held.entries()].filter(([, { holdMs }]) => holdMs && random.chance(0.5));
      for (const [key] of unused) expiredClaims.set(key, true);
      change([]);
      for (const [key] of unused) expiredClaims.set(key, undefined);
      const lasting = valuesIn(claims.held);
      change(random.some(3, someRoute), random.some(2, someRoute));
      change([]);

      const held = valuesIn(claims.held);
      for (const { name, claimant } of lasting)
        expect(held).toContainEqual(expect.objectContaining({ name, claimant }));
      const served = valuesIn(routes.HTTPRoute).filter(({ listeners }) => listeners.length > 0);
      for (const { hostnames, metadata } of served) {
        const overlapping = held.filter(({ name }) => intersect(name, hostnames[0]!));
        expect(new Set(overlapping.map(({ claimant }) => claimant))).toEqual(new Set([metadata.namespace]));
        if ((holders.get(hostnames[0]!) ?? metadata.namespace) !== metadata.namespace) handovers++;
        holders.set(hostnames[0]!, metadata.namespace);
      }
    }
    expect(handovers).toBeGreaterThan(10);
  },
);
