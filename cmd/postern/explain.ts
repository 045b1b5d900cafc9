// The flags and output of `postern explain`, which says what would become of a request. The flags that describe the
// request are named as curl's are.
import type { Command } from "commander";
import type { ExplainOptions } from "../../internal/command/explain.ts";
import type { Question } from "../../internal/inspect/explain/request.ts";
import {
  addFlags,
  classFlag,
  clusterFlags,
  collect,
  filesFlag,
  flag,
  type Format,
  formatFlag,
  overClusterFlag,
  sourceFlags,
  translationFlags,
} from "./flags.ts";
import { reportLoadMessages } from "./terminal.ts";

interface Flags extends ExplainOptions, Pick<Question, "from" | "gateway"> {
  /** The HTTP method. */
  readonly request?: string;
  readonly header?: readonly string[];
  readonly output?: Format;
}

export function addExplain(program: Command): void {
  const command = program
    .command("explain")
    .description("say what would become of a request, and why")
    .argument("<url>", "with the scheme http, https, tls, tcp or udp")
    .addHelpText(
      "after",
      '\nExample:\n  postern explain http://shop.example.com:8086/api/orders -H "X-Canary: yes" -f examples/shop',
    );
  addFlags(command, [
    flag("-X, --request <method>", "the method (default: GET)"),
    flag("-H, --header <line>", 'a header, as in "Name: value" (repeatable)').argParser(collect),
    flag("--from <address>", "the client's IP address"),
    flag("--gateway <name>", "ask only this Gateway, as NAME or NAMESPACE/NAME"),
    filesFlag(),
    overClusterFlag(),
    ...sourceFlags(),
    formatFlag(),
    ...clusterFlags(),
    classFlag(),
    ...translationFlags(),
  ]).action(async (url: string, flags: Flags) => {
    const [{ explainRequest }, { print, renderSections }, { sectionsOf }] = await Promise.all([
      import("../../internal/command/explain.ts"),
      import("./print.ts"),
      import("../../internal/inspect/explain/text.ts"),
    ]);
    const { request: method, header: headers, from, gateway } = flags;
    const explanations = await explainRequest({ url, method, headers, from, gateway }, flags, reportLoadMessages);
    print(explanations, flags.output, () =>
      explanations.flatMap((explanation, index) => {
        const rows = renderSections(sectionsOf(explanation));
        return index === 0 ? rows : ["", ...rows];
      }),
    );
  });
}
