// Fails when a schema gains a setting or a filter that no golden case uses.
import { expect, test } from "vitest";
import { parse } from "yaml";
import gatewayApi from "../../api/gateway/schemas.json" with { type: "json" };
import { TrafficPolicySpec } from "../../api/v1alpha1/traffic-policy.ts";
import { CASES, documentsIn, inputOf } from "./cases.ts";

interface Spec {
  readonly rules?: readonly { readonly filters?: readonly { readonly type: string }[] }[];
}

function specsOf(kind: string): Spec[] {
  const manifests = CASES.flatMap((name) => documentsIn(inputOf(name))).map((document) => parse(document));
  return manifests.filter((manifest) => manifest.kind === kind).map((manifest) => manifest.spec);
}

test("every TrafficPolicy setting is in some case", () => {
  const used = new Set(specsOf("TrafficPolicy").flatMap((spec) => Object.keys(spec)));
  expect(Object.keys(TrafficPolicySpec.properties).filter((setting) => !used.has(setting))).toEqual([]);
});

test.each(["HTTPRoute", "GRPCRoute"])("every %s filter type is in some case", (kind) => {
  const { schema } = gatewayApi.schemas.find((each) => each.kind === kind)!;
  const types: string[] = schema.properties.spec.properties.rules.items.properties.filters.items.properties.type.enum;
  const filters = specsOf(kind)
    .flatMap((spec) => spec.rules ?? [])
    .flatMap((rule) => rule.filters ?? []);
  const used = new Set(filters.map((filter) => filter.type));
  expect(types.filter((type) => !used.has(type))).toEqual([]);
});

test("every input begins with a comment that says what it shows", () => {
  expect(CASES.filter((name) => !/^# (?!Extends:)\S/.test(inputOf(name)))).toEqual([]);
});
