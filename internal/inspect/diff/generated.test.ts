// The diff of a generated scenario and an edit of it, held against what `explain` says of random requests.
import { expect, test } from "vitest";
import { generate } from "../../../test/routing/generator.ts";
import { toManifests } from "../../../test/routing/manifests.ts";
import type { Request, Route, Scenario } from "../../../test/routing/reference.ts";
import { selfSigned } from "../../../test/support/certificates.ts";
import { diffOf } from "../../../test/support/changes.ts";
import * as m from "../../../test/support/manifests.ts";
import { describePrintedOrigin } from "../../ir/printed.ts";
import { coveringHostnames } from "../../translator/host/hostnames.ts";
import { explain } from "../explain/explain.ts";
import type { Question } from "../explain/request.ts";
import type { Snapshot } from "../snapshot.ts";

const PORTS = [8001, 8002, 8003, 8004, 8005, 8006];
const SEEDS = Number(process.env["DIFF_SEEDS"] ?? 2);
const certificate = await selfSigned("*.test");
const target = { address: "192.0.2.1", port: 80 };

/** Each rule gets a port of its own on one Service, so that its requests can be told from another's. */
function manifestsOf(scenario: Scenario, ids: readonly string[]): m.Manifest[] {
  const streams = new Map(ids.map((id) => [id, target]));
  const ports = ids.map((_, index) => ({ name: `p${index}`, port: index + 1 }));
  return toManifests(scenario, { certificate, web: target, streams }).map((each) => {
    if (each.kind === "Service" && each.metadata.name === "web") return { ...each, spec: { ports } };
    if (each.kind !== "HTTPRoute" && each.kind !== "GRPCRoute") return each;
    const { rules } = scenario.routes.find(
      ({ kind, namespace, name }) =>
        kind === each.kind && namespace === each.metadata.namespace && name === each.metadata.name,
    )!;
    const spec = each["spec"] as { rules: { backendRefs: object[] }[] };
    const own = spec.rules.map((rule, index) => ({
      ...rule,
      backendRefs: [{ ...rule.backendRefs[0], port: ids.indexOf(rules[index]!.id) + 1 }],
    }));
    return { ...each, spec: { ...spec, rules: own } };
  });
}

const EDITS: ((route: Route, other: Route) => Route[])[] = [
  () => [],
  (route) => [{ ...route, rules: route.rules.toReversed() }],
  (route, other) => [{ ...route, hostnames: other.hostnames }],
  (route, other) => [{ ...route, parents: other.parents }],
  (route, other) => [{ ...route, rules: route.rules.map((rule) => ({ ...rule, matches: other.rules[0]!.matches })) }],
  (route) => [{ ...route, name: `${route.name}-renamed` }],
];

function edited({ listeners, routes }: Scenario, seed: number): Scenario {
  return {
    listeners: listeners.filter((_, index) => index !== seed % (2 * listeners.length)),
    routes: routes.flatMap((route, index) => {
      const other = routes.findLast(({ kind }, at) => kind === route.kind && at < index) ?? route;
      return EDITS[(index * 7 + seed * 13) % 41]?.(route, other) ?? route;
    }),
  };
}

function questionOf({ port, sni, method, host, target: path, headers }: Request): Question {
  const lines = Object.entries(headers).flatMap(([name, values]) => values.map((value) => `${name}: ${value}`));
  const url = `${sni === undefined ? "http" : "https"}://${host.replace(/:\d+$/, "")}:${port}${path}`;
  return { url, method, headers: [...lines, `Host: ${host}`] };
}

function answerTo(pipeline: Snapshot, question: Question) {
  const [{ rule, outcomes }] = explain(pipeline, question) as [ReturnType<typeof explain>[0]];
  return {
    rule: rule && describePrintedOrigin(rule),
    result: outcomes.map(({ status, backend }) => backend?.name ?? status).join(),
  };
}

test.each(Array.from({ length: SEEDS }, (_, index) => index + 1))(
  "every difference has an entry, and every entry is one: seed %i",
  async (seed) => {
    const { scenario, nextRequest } = generate(seed, PORTS);
    const ids = scenario.routes.flatMap(({ rules }) => rules.map(({ id }) => id));
    const { before, after, diff } = await diffOf(manifestsOf(scenario, ids), manifestsOf(edited(scenario, seed), ids));
    expect(diff.doubts.filter(({ message }) => !message.includes("no request was found"))).toEqual([]);

    for (const entry of diff.routing) {
      const [old, fresh] = [answerTo(before, entry.example), answerTo(after, entry.example)];
      expect(old.result, JSON.stringify(entry)).not.toBe(fresh.result);
      expect([old.rule, fresh.rule]).toEqual([entry.before.rule, entry.after.rule]);
    }

    let differing = 0;
    for (let count = 0; count < 600; count++) {
      const question = questionOf(nextRequest());
      const [old, fresh] = [answerTo(before, question), answerTo(after, question)];
      if (old.result === fresh.result) continue;
      differing++;
      const { hostname, port } = new URL(question.url);
      const places = coveringHostnames(hostname).map((each) => `://${each}:${port}`);
      const isCovered = diff.routing.some(
        ({ hosts, rules }) =>
          hosts.some((host) => places.some((place) => host.endsWith(place))) &&
          [old.rule, fresh.rule].every((rule) => !rule || rules.includes(rule)),
      );
      expect(isCovered, JSON.stringify({ question, old, fresh })).toBe(true);
    }
    expect(differing).toBeGreaterThan(0);
  },
);
