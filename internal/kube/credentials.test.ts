import { KubeConfig } from "@kubernetes/client-node/dist/config.js";
import { Agent } from "node:https";
import { expect, test } from "vitest";
import { Credentials } from "./credentials.ts";

test("the machine's CAs are no part of a request, whose options become the key of the connection pool", async () => {
  const config = new KubeConfig();
  config.loadFromClusterAndUser(
    { name: "c", server: "https://api.test", skipTLSVerify: false },
    { name: "u", token: "any" },
  );
  const options = await new Credentials(config).get();
  expect(options.headers).toMatchObject({ Authorization: "Bearer any" });
  expect(new Agent().getName(options).length).toBeLessThan(200);
});
