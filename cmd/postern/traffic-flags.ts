// The argument and the flags that `postern top` and `postern logs` share.
import { type Command, Option } from "commander";
import { addFlags, clusterFlags, parseList } from "./flags.ts";

/** None of the filters is read from the environment, where one could hide requests unnoticed. */
export function addTrafficFlags(command: Command): Command {
  const filter = (flags: string, description: string): Option =>
    new Option(flags, `${description} (repeatable)`).argParser(parseList);
  return addFlags(command.argument("[gateway]", "only this one, as NAME or NAMESPACE/NAME"), [
    new Option("-n, --namespace <name>", "only the routes of this namespace"),
    filter("--route <name>", "only this route, as NAME, NAMESPACE/NAME or KIND/NAME"),
    filter("--host <hostname>", "only this Host, or those under a wildcard such as *.example.com"),
    filter("--status <code>", "only a status such as 503, a class such as 5xx, or `failed` for every failure"),
    filter("--client <address>", "only this client, or a range such as 10.0.0.0/8"),
    ...clusterFlags(),
  ]);
}
