// The flags of `postern bootstrap`, which prints the bootstrap configuration for an Envoy that the user starts.
import { type Command, InvalidArgumentError } from "commander";
import type { XdsOptions } from "../../internal/controller/options.ts";
import { addFlags, type Format, outputFlag, xdsFlags } from "./flags.ts";

interface Flags extends XdsOptions {
  readonly output: Format;
}

/** Checks that the argument has the form NAMESPACE/NAME, and returns it unchanged. */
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
    const [{ localBootstrap }, { serialize }] = await Promise.all([
      import("../../internal/command/bootstrap.ts"),
      import("./print.ts"),
    ]);
    process.stdout.write(serialize(localBootstrap(gateway, flags), flags.output));
  });
}
