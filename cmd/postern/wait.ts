import { once } from "node:events";
import { type Command, InvalidArgumentError, Option } from "commander";
import { count } from "../../internal/admin/overview/wording.ts";
import type { Origin } from "../../internal/admin/rollout/report.ts";
import type { Result } from "../../internal/admin/rollout/wait.ts";
import { addFlags, clusterFlags, type ClusterFlags, flag, type Format, formatFlag } from "./flags.ts";
import { writeErrors } from "./terminal.ts";

interface Flags extends ClusterFlags {
  readonly namespace?: string;
  /** In milliseconds. */
  readonly timeout: number;
  readonly output?: Format;
}

const UNITS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
/** Most waits are over before this, and say nothing until they are. */
const QUIET_MS = 300;

export function addWait(program: Command): void {
  const command = program
    .command("wait")
    .description("wait until every ready proxy serves an object as it is now")
    .argument("<kind/name...>", "a route, Gateway, ListenerSet or policy, as in httproute/web")
    .addHelpText("after", "\nExample:\n  kubectl apply -f web.yaml && postern wait httproute/web --timeout 2m");
  addFlags(command, [
    // Not from the environment, where POSTERN_NAMESPACE is Postern's own.
    new Option("-n, --namespace <name>", "the objects' namespace (default: the context's)").argParser(parseNamespace),
    flag("--timeout <duration>", "when to give up, as in 30s or 5m").argParser(parseDuration).default(60_000, "1m"),
    formatFlag(),
    ...clusterFlags(),
  ]).action(async (texts: string[], flags: Flags) => {
    const { print } = await import("./print.ts");
    const began = performance.now();
    const said = new Set<string>();
    const results = await wait(texts, flags, ({ object, reasons }) => {
      if (performance.now() - began < QUIET_MS) return;
      for (const line of reasons.map((reason) => `Waiting for ${object}. ${reason}`)) {
        if (!said.has(line)) writeErrors([line]);
        said.add(line);
      }
    });

    const hasFailed = results.some(({ state }) => state === "refused" || state === "missing");
    const failures = results.filter(({ state }) => state !== "live" && !(hasFailed && state === "waiting"));
    writeErrors(failures.flatMap(describe));
    if (flags.output || failures.length === 0) print(results, flags.output, (all) => all.flatMap(describe));
    // A replica that does not answer would keep the process until its own deadline.
    process.stdout.write("", () => process.stderr.write("", () => process.exit(failures.length > 0 ? 1 : 0)));
  });
}

async function wait(texts: readonly string[], flags: Flags, onProgress: (result: Result) => void): Promise<Result[]> {
  const [
    { parseTarget },
    { UNANSWERED, waitFor },
    { withReplicas },
    { versionOf },
    { KubeClient },
    { loadKubeConfig },
  ] = await Promise.all([
    import("../../internal/admin/rollout/targets.ts"),
    import("../../internal/admin/rollout/wait.ts"),
    import("./sources/replicas.ts"),
    import("./sources/versions.ts"),
    import("../../internal/kube/client.ts"),
    import("../../internal/kube/config.ts"),
  ]);
  const names = texts.map(parseTarget);

  return withReplicas(flags, async (replicas) => {
    const signal = AbortSignal.timeout(flags.timeout);
    const readsFiles = await Promise.race([
      replicas
        .list()
        .then(async ([first]) => flags.admin !== undefined && (await first.ask<Origin["type"]>("origin")) === "files"),
      once(signal, "abort"),
    ]);
    if (signal.aborted) return texts.map((object) => ({ object, ...UNANSWERED }));
    const config = readsFiles ? undefined : loadKubeConfig(flags);
    const client = config && new KubeClient(config);
    const namespace = flags.namespace ?? (config?.getContextObject(config.currentContext)?.namespace || "default");
    return waitFor(
      names.map(({ kind, name }) => ({ kind, key: `${namespace}/${name}` })),
      {
        replicas: () => replicas.list(),
        versionOf: client && ((target) => versionOf(client, target)),
        onProgress,
        signal,
      },
    ).finally(() => client?.close());
  });
}

function describe({ object, state, reasons, proxies: { length } }: Result): string[] {
  const headline = {
    live: `${object} is live on ${count(length, "proxy")}.`,
    waiting: `Timed out waiting for ${object}.`,
    refused: `${object} is not served as it is written.`,
    missing: `${object} does not exist.`,
  }[state];
  return [headline, ...reasons.map((reason) => `  ${reason}`)];
}

function parseNamespace(text: string): string {
  if (/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/.test(text)) return text;
  throw new InvalidArgumentError("Give a namespace's name.");
}

function parseDuration(text: string): number {
  const parts = [...text.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h)/gy)];
  const total = parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  if (parts.map(([part]) => part).join("") === text && total > 0 && total <= 24 * 3_600_000) return Math.ceil(total);
  throw new InvalidArgumentError("Give a duration above 0 and up to 24h, such as 30s or 1m30s.");
}
