// The flags of `postern serve`, which is the controller that runs in a Kubernetes cluster.
import type { Command } from "commander";
import { DEFAULT_ADMIN_PORT, DEFAULT_NAMESPACE, type ServeOptions } from "../../internal/controller/options.ts";
import { addFlags, controlPlaneFlags, flag, parseList, parsePort, proxiesFlag, switchFlag } from "./flags.ts";

const ENVOY_IMAGE = "docker.io/envoyproxy/envoy:distroless-v1.40.2";

export function addServe(program: Command): void {
  const command = program
    .command("serve")
    .description("serve the Gateways of a Kubernetes cluster")
    .addHelpText("after", "\nExample:\n  postern serve --proxies process");

  addFlags(command, [
    flag("--context <name>", "the kubeconfig's context to use"),
    switchFlag("--allow-external-backends", "let ExternalName Services and XBackends aim the proxies at any host"),
    switchFlag("--allow-unverified-tls", "let a TrafficPolicy have TLS to backends take any certificate"),
    switchFlag("--protect-classes", "keep a GatewayClass from being deleted while Gateways use it"),
    flag(
      "-n, --namespace <name>",
      "Postern's own namespace, for its Lease, its CA and the operator's ProxyConfigs",
    ).default(DEFAULT_NAMESPACE),
    flag("--watch-namespaces <names>", "read only these namespaces, separated by commas").argParser(parseList),
    proxiesFlag("kubernetes", "process", "none"),
    flag("--proxy-image <image>", "Envoy's image, unless a ProxyConfig names another").default(ENVOY_IMAGE),
    flag("--xds-service <name>", "the Service through which proxies in pods reach Postern").default("postern"),
    flag(
      "--tenant-port <port>",
      "the TLS port, on --health-address, where teams ask about their own namespace",
    ).argParser(parsePort),
    ...controlPlaneFlags({ healthPort: 19001, adminPort: DEFAULT_ADMIN_PORT }),
  ]).action(async (flags: ServeOptions) => {
    if (flags.tenantPort !== undefined && flags.proxies !== "kubernetes")
      command.error("error: --tenant-port needs --proxies kubernetes");
    const { serveCluster } = await import("../../internal/controller/cluster-mode.ts");
    await serveCluster(flags);
  });
}
