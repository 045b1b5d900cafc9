// What `postern explain` says of a scenario's requests, in the reference's terms.
import { explain } from "../../internal/inspect/explain/explain.ts";
import * as m from "../support/manifests.ts";
import { createTestPipeline } from "../support/pipeline.ts";
import type { Decision, Request } from "./reference.ts";

export function explainer(manifests: readonly m.Manifest[]): (request: Request) => Decision["answer"] {
  const pipeline = createTestPipeline();
  pipeline.change([m.gatewayClass("postern"), ...manifests]);
  return ({ port, sni, method, host, target, headers }) => {
    const url = `${sni === undefined ? "http" : "https"}://${sni || "127.0.0.1"}:${port}${target}`;
    const lines = Object.entries({ host: [host], ...headers }).flatMap(([name, values]) =>
      values.map((value) => `${name}: ${value}`),
    );
    const [{ rule, outcomes }] = explain(pipeline, { url, method, headers: lines });
    const [{ status, backend }] = outcomes;
    return (
      status ??
      (rule!.kind === "TLSRoute" ? /tls-\d+/.exec(backend!.name)![0] : `${rule!.kind}/${rule!.object}/${rule!.section}`)
    );
  };
}
