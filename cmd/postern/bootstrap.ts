import { type Command, InvalidArgumentError } from "commander";
import { addFlags, type Format, outputFlag, type XdsFlags, xdsFlags } from "./flags.ts";

interface Flags extends XdsFlags {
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

  addFlags(command, [...xdsFlags(), outputFlag()]).action(async (gateway: string, flags: Flags) => {
    const [{ bootstrap }, { localCapacity }, { agreedXds }, { serialize }] = await Promise.all([
      import("../../internal/xds/build/bootstrap.ts"),
      import("../../internal/proxy/process/capacity.ts"),
      import("./local-xds.ts"),
      import("./print.ts"),
    ]);
    const config = bootstrap({ gateway, protocol: flags.xdsProtocol, capacity: localCapacity(), ...agreedXds(flags) });
    process.stdout.write(serialize(config, flags.output));
  });
}
