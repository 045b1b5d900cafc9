// Whatever the API server accepts, Envoy accepts. test/soak/awkward.test.ts plays many more scenes.
import { describe, expect, test } from "vitest";
import { customResourceDefinition, DEFINITIONS } from "../../api/v1alpha1/definitions.ts";
import { NGINX_PREFIX } from "../../internal/table/ingress.ts";
import { startApiServer } from "../support/api-server.ts";
import { ANNOTATION_TABLE, CONFIG_TABLE, validValue } from "../support/awkward/annotations.ts";
import { NAMESPACES } from "../support/awkward/hints.ts";
import { expectNoFaults, play, seeds } from "../support/awkward/play.ts";
import { ingressScene, playIngresses, SCENES_PER_ROUND } from "../support/awkward/play-ingresses.ts";
import { Random } from "../support/awkward/random.ts";
import { freePorts } from "../support/awkward/rig.ts";
import { awkwardObjects } from "../support/awkward/scene.ts";
import * as m from "../support/manifests.ts";
import { forThisTest } from "../support/postern.ts";

describe("awkward objects of every kind", { timeout: 600_000 }, () => {
  test.each(["delta", "sotw"] as const)("harm neither Envoy nor a bystander, over %s", async (protocol) => {
    expectNoFaults(await play(seeds(protocol, 12), protocol));
  });

  test.each(["standard", "experimental"] as const)(
    "are admitted by an API server with the %s CRDs",
    async (channel) => {
      const flags = ["--feature-gates=ClusterTrustBundle=true", "--runtime-config=certificates.k8s.io/v1beta1=true"];
      const server = await forThisTest(startApiServer({ crds: channel, flags }));
      await server.apply([
        ...DEFINITIONS.map(customResourceDefinition),
        ...NAMESPACES.flatMap((name) => [m.namespace(name), m.manifest("v1", "ServiceAccount", `${name}/default`, {})]),
      ]);
      await server.kubectl(["wait", "--for=condition=Established", "crd", "--all"]);

      const [ports, spare] = [await freePorts(), await freePorts()];
      const items = seeds("api", Number(process.env["SCENES"] ?? 4))
        .flatMap((seed) => awkwardObjects(seed, channel, ports, spare))
        // These exist already, and only their metadata is read.
        .filter(({ kind }) => kind !== "Namespace" && kind !== "CustomResourceDefinition")
        .filter(({ apiVersion }) => channel === "experimental" || !apiVersion.includes("x-k8s"))
        .map((each) =>
          each.kind === "ClusterTrustBundle" ? { ...each, apiVersion: "certificates.k8s.io/v1beta1" } : each,
        );
      const created = await server.kubectl(
        ["create", "--dry-run=server", "--validate=strict", "--output=name", "--filename=-"],
        JSON.stringify({ apiVersion: "v1", kind: "List", items }),
      );
      expect(created.trim().split("\n")).toHaveLength(items.length);
    },
  );
});

describe("awkward Ingresses", { timeout: 600_000 }, () => {
  test("have every annotation, and their ConfigMaps every key, with values that are read", async () => {
    const spare = await freePorts();
    const scenes = seeds("names", SCENES_PER_ROUND).map((seed, index) => ingressScene(seed, index, spare));
    const annotations = scenes.flatMap(({ tenants }) =>
      tenants.flatMap(({ metadata }) => Object.keys(metadata["annotations"] ?? {})),
    );
    const keys = scenes.flatMap(({ operator }) => operator.flatMap(({ data }) => Object.keys(data ?? {})));
    expect(Object.keys(ANNOTATION_TABLE).filter((name) => !annotations.includes(NGINX_PREFIX + name))).toEqual([]);
    expect(Object.keys(CONFIG_TABLE).filter((name) => !keys.includes(name))).toEqual([]);
    const neverValid = [...Object.entries(ANNOTATION_TABLE), ...Object.entries(CONFIG_TABLE)].filter(
      ([name, entry]) => validValue(new Random(name), name, entry) === undefined,
    );
    expect(neverValid.map(([name]) => name)).toEqual([]);
  });

  test.each(["delta", "sotw"] as const)("harm neither Envoy nor a bystander, over %s", async (protocol) => {
    const count = Number(process.env["SCENES"] ?? SCENES_PER_ROUND);
    const { faults, requests, ingresses, open } = await playIngresses(seeds(`ingress-${protocol}`, count), protocol);
    expect(faults).toEqual([]);
    expect(requests).toBeGreaterThan(ingresses / 2);
    expect(open).toBeGreaterThan(ingresses / 2);
  });
});
