import { type Command, InvalidArgumentError } from "commander";
import type { XdsProtocol } from "../../internal/xds/build/bootstrap.ts";
import { addFlags, DEFAULT_XDS_PORT, flag, type Format, outputFlag, parsePort, protocolFlag } from "./flags.ts";

interface Flags {
  readonly xdsPort: number;
  readonly xdsProtocol: XdsProtocol;
  readonly output: Format;
}

function parseGateway(text: string): string {
  if (/^[a-z0-9-]+\/[a-z0-9.-]+$/.test(text)) return text;
  throw new InvalidArgumentError("Give a namespace and a Gateway's name, such as default/demo.");
}

export function addBootstrap(program: Command): void {
  const command = program
    .command("bootstrap")
    .description("print the configuration for an Envoy of your own, for use with --proxies none")
    .argument("<namespace/gateway>", "the Gateway that it is to serve", parseGateway)
    .addHelpText("after", "\nExample:\n  postern bootstrap default/demo > envoy.yaml && envoy -c envoy.yaml");

  const port = flag("--xds-port <port>", "Postern's loopback port for xDS")
    .argParser(parsePort)
    .default(DEFAULT_XDS_PORT);
  addFlags(command, [port, protocolFlag(), outputFlag()]).action(
    async (gateway: string, { xdsPort, xdsProtocol, output }: Flags) => {
      const [{ bootstrap }, { localCapacity }, { serialize }] = await Promise.all([
        import("../../internal/xds/build/bootstrap.ts"),
        import("../../internal/proxy/process/capacity.ts"),
        import("./print.ts"),
      ]);
      process.stdout.write(
        serialize(bootstrap({ gateway, xdsPort, protocol: xdsProtocol, capacity: localCapacity() }), output),
      );
    },
  );
}
