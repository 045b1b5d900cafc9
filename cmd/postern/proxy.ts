// The flags and output of `postern proxy config` and `postern proxy endpoints`, which show what a running Envoy holds.
import { type Command, Option } from "commander";
import type { DumpOptions } from "../../internal/command/proxy.ts";
import type { DumpKind } from "../../internal/xds/dump/requests.ts";
import { addFlags, clusterFlags, flag, type Format, formatFlag } from "./flags.ts";

const DESCRIPTIONS: Record<DumpKind, string> = {
  config: "show its listeners, hosts, clusters and certificates",
  endpoints: "show its backends' endpoints, and their health",
};

export function addProxy(program: Command): void {
  const proxy = program
    .command("proxy")
    .description("show what a Gateway's running Envoy holds, with secrets redacted")
    .addHelpText("after", "\nExample:\n  postern proxy config main -n shop");

  for (const kind of Object.keys(DESCRIPTIONS) as DumpKind[]) {
    const command = proxy
      .command(kind)
      .description(DESCRIPTIONS[kind])
      .argument("<gateway>", "NAME or NAMESPACE/NAME")
      .addHelpText("after", `\nExample:\n  postern proxy ${kind} main -n shop`);
    addFlags(command, [
      // This is not read from the environment, where POSTERN_NAMESPACE is Postern's own namespace.
      new Option("-n, --namespace <name>", "the Gateway's namespace (default: the context's)"),
      flag("--pod <name>", "which of its pods to ask (default: a ready one)").conflicts("admin"),
      formatFlag(),
      ...clusterFlags().filter((option) => option.name() !== "postern-namespace"),
    ]).action(async (gateway: string, flags: DumpOptions & { readonly output?: Format }) => {
      const [{ fetchDump }, { serialize }, { renderDump }] = await Promise.all([
        import("../../internal/command/proxy.ts"),
        import("./print.ts"),
        import("./proxy-text.ts"),
      ]);
      const dump = await fetchDump(gateway, kind, flags);
      process.stdout.write(
        flags.output ? serialize(dump.content, flags.output) : `${renderDump(kind, dump).join("\n")}\n`,
      );
    });
  }
}
