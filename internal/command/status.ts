// `postern status`: gets the overview of Gateways, routes and proxies from a running Postern or from manifest files,
// and narrows it to the Gateway and the namespace that were asked for. inspect/overview builds the overview.
import type { TranslationOptions } from "../controller/options.ts";
import { type Item, itemsIn, type Overview, withFleet } from "../inspect/overview/model.ts";
import { isInNamespace, narrow, narrowToOwn } from "../inspect/overview/narrow.ts";
import { parseReceivedKey } from "../inspect/received-key.ts";
import type { LoadMessages } from "./files/load.ts";
import type { ReplicaOptions } from "./options.ts";

export interface StatusOptions extends TranslationOptions, ReplicaOptions {
  /** Shows only the objects of this namespace, and what leads to them. */
  readonly namespace?: string;
  readonly assumeSecrets?: boolean;
  /** The files to read. If it is left out, a running Postern is asked. */
  readonly filename?: readonly string[];
}

/** How many Gateways an error lists when the one that was asked for is not among them. */
const MAX_LISTED_GATEWAYS = 10;

/**
 * Returns the overview. `gateway` is NAME or NAMESPACE/NAME, and `onLoaded` hears what loading files had to say.
 * Each source imports only what it needs, so that the command starts quickly.
 */
export async function readStatus(
  gateway: string | undefined,
  { namespace, ...options }: StatusOptions,
  onLoaded: (messages: LoadMessages) => void,
): Promise<Overview> {
  let overview = await (options.filename
    ? fromFiles(options.filename, options, onLoaded)
    : fromReplicas({ ...options, namespace }, onLoaded));
  if (gateway) overview = narrowToGateway(overview, gateway);
  if (namespace) overview = narrowToNamespace(overview, namespace);
  return overview;
}

async function fromFiles(
  paths: readonly string[],
  options: StatusOptions,
  onLoaded: (messages: LoadMessages) => void,
): Promise<Overview> {
  const [{ loadFiles, loadMessages }, { buildOverview }] = await Promise.all([
    import("./files/load.ts"),
    import("../inspect/overview/build.ts"),
  ]);
  const loaded = await loadFiles(paths, options);
  // The mistakes in the files are left out here, because the overview shows them.
  onLoaded({ errors: loaded.failures, hints: loadMessages(loaded).hints });
  return buildOverview(loaded, loaded.report);
}

async function fromReplicas(options: StatusOptions, onLoaded: (messages: LoadMessages) => void): Promise<Overview> {
  const [{ withReplicas }, { gatherStatus }] = await Promise.all([
    import("./cluster/replicas.ts"),
    import("../admin/page-endpoints.ts"),
  ]);
  const isEveryReplica = options.admin === undefined;
  const { overview, fleet } = await withReplicas(options, async (replicas) => {
    const tenant = await replicas.tenant?.();
    if (tenant && !options.namespace)
      onLoaded({
        errors: [],
        hints: [`this shows only namespace ${tenant.namespace}. Choose another with --namespace.`],
      });
    return gatherStatus(await replicas.list(), isEveryReplica);
  });
  // `fleet` is the proxies of all replicas. The overview is always there, since no cached version was offered.
  return withFleet(overview as Overview, fleet);
}

function narrowToGateway(overview: Overview, gateway: string): Overview {
  const isNamed = ({ kind, key }: Item): boolean =>
    kind === "Gateway" && (key === gateway || parseReceivedKey(key).name === gateway);
  if (overview.gateways.some(isNamed)) return narrow(overview, isNamed);
  const served = overview.gateways.slice(0, MAX_LISTED_GATEWAYS).map(({ key }) => key);
  throw new Error(`Postern serves no Gateway ${gateway}. It serves: ${served.join(", ") || "none"}`);
}

function narrowToNamespace(overview: Overview, namespace: string): Overview {
  if (itemsIn(overview).some(isInNamespace(namespace))) return narrowToOwn(overview, namespace);
  throw new Error(`Postern serves nothing in namespace ${namespace}. Check its name.`);
}
