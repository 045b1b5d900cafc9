// The flags of `postern policy-service`, which checks passwords or counts for shared rate limits for a cluster's proxies.
import type { Command } from "commander";
import type { PolicyServiceOptions } from "../../internal/command/policy-service.ts";
import { POLICY_SERVICE_PORT } from "../../internal/ir/policy-service.ts";
import { addFlags, flag, limitStoreFlags, parsePort } from "./flags.ts";

/** The command is hidden from `--help`, because only the chart's Deployments run it. */
export function addPolicyService(program: Command): void {
  const command = program
    .command("policy-service", { hidden: true })
    .description("check passwords, or count for shared rate limits, for the proxies of a cluster");

  addFlags(command, [
    flag("--serve <what>", "which of the two servers to run").choices(["passwords", "limits"]).default("passwords"),
    ...limitStoreFlags(),
    flag("--keys <directory>", "where the Secret postern-policy is mounted").makeOptionMandatory(),
    flag("--address <address>", "the address to listen on").default("::"),
    flag("--port <port>", "the port to listen on").argParser(parsePort).default(POLICY_SERVICE_PORT),
    flag("--drain-seconds <seconds>", "how long to go on serving after a signal").argParser(Number).default(5),
  ]).action(async (flags: PolicyServiceOptions) => {
    const { servePolicyService } = await import("../../internal/command/policy-service.ts");
    await servePolicyService(flags);
  });
}
