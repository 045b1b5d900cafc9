import { expect, test } from "vitest";
import * as m from "../../../test/support/manifests.ts";
import { setupObjects } from "./setup.ts";

test.each([
  ["files", "shop/own"],
  ["a cluster", "postern-system/nginx"],
])("with one Gateway in %s, the Ingresses are assumed to be for %s", (source, expected) => {
  const options = {
    isFromCluster: source !== "files",
    operatorNamespace: "postern-system",
    gatewayClassName: "postern",
  };
  const objects = setupObjects({ ingress: { className: "nginx" } }, [m.gateway("shop/own", [m.http(80)])], options);
  const [namespace, name] = expected.split("/");
  expect(objects.at(-1)).toMatchObject({ spec: { gateways: [{ namespace, name }] } });
});
