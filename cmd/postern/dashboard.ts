// The flags of `postern dashboard`, which serves a page that draws the Gateways, routes and backends.
import { type Command, Option } from "commander";
import type { DashboardOptions } from "../../internal/command/dashboard.ts";
import {
  addFlags,
  assumeSecretsFlag,
  classFlag,
  clusterFlags,
  filesFlag,
  parsePort,
  translationFlags,
} from "./flags.ts";

export function addDashboard(program: Command): void {
  const command = program
    .command("dashboard")
    .description("serve a read-only page that draws the Gateways, routes and backends")
    .addHelpText("after", "\nExample:\n  postern dashboard -f examples/canary");
  addFlags(command, [
    // This is not read from the environment: Kubernetes sets POSTERN_PORT wherever there is a Service named postern.
    new Option("--port <port>", "the loopback port to serve it on; 0 is any free one").argParser(parsePort).default(0),
    // Nor is this, since POSTERN_NAMESPACE is Postern's own namespace.
    new Option("-n, --namespace <name>", "only the objects of this namespace, and what leads to them"),
    filesFlag(),
    assumeSecretsFlag(),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (flags: DashboardOptions) => {
    const { serveDashboard } = await import("../../internal/command/dashboard.ts");
    await serveDashboard(flags, (url) => console.log(`Dashboard ${url}`));
  });
}
