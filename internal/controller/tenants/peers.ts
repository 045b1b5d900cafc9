// Lets a tenant reach every replica through the one that Postern's Service picked. `status` and `wait` need them all, since
// each knows only the proxies that are connected to it.
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { json } from "node:stream/consumers";
import { AdminError } from "../../admin/api-server.ts";
import { type ReplicaEntry, TENANT_PORT_NAME, TOKEN_HEADER } from "../../admin/tenant/protocol.ts";
import type { TenantRequest } from "../../admin/tenant/server.ts";
import type { KubeClient } from "../../kube/client.ts";
import { listPods, type PodList } from "../../kube/pods.ts";
import { CONTROLLER_LABELS } from "../options.ts";

/** How long a list of the pods is used. A new replica takes longer than this to get its first proxy. */
const LIST_KEPT_MS = 500;

export class Peers {
  #latest?: { readonly pods: Promise<PodList>; readonly until: number };

  constructor(
    private readonly client: KubeClient,
    private readonly namespace: string,
    /** Gives the CAs and the name by which another replica's certificate is verified. */
    private readonly tls: () => { readonly ca: string | undefined; readonly servername: string },
  ) {}

  async list(): Promise<ReplicaEntry[]> {
    const { running, stuck } = await this.#pods();
    return [
      ...running.map(({ metadata: { name } }) => ({ name })),
      ...stuck.map(({ metadata: { name } }) => ({ name, isStuck: true })),
    ];
  }

  /** Passes a request on, with its token, and returns that replica's answer. */
  async ask(replica: string, { message, signal }: TenantRequest): Promise<unknown> {
    const pod = (await this.#pods()).running.find(({ metadata }) => metadata.name === replica);
    const host = pod?.status?.podIP;
    const port = pod?.spec?.containers[0]?.ports?.find(({ name }) => name === TENANT_PORT_NAME)?.containerPort;
    if (!host || !port) throw new AdminError(503, "that replica has stopped, or does not serve tenants");

    const headers = { [TOKEN_HEADER]: message.headers[TOKEN_HEADER] };
    const request = get({ host, port, path: message.url, headers, signal, agent: false, ...this.tls() });
    const [response] = (await once(request, "response").catch(({ code }: NodeJS.ErrnoException) => {
      throw new AdminError(503, `replica ${replica} cannot be reached: ${code}`);
    })) as [IncomingMessage];
    // An error after the headers also reaches whoever reads the response.
    request.on("error", () => {});
    const answer = await json(response);
    if (response.statusCode === 200) return answer;
    throw new AdminError(response.statusCode ?? 500, (answer as { message: string }).message);
  }

  #pods(): Promise<PodList> {
    if (!this.#latest || performance.now() > this.#latest.until) {
      const pods = listPods(this.client, this.namespace, CONTROLLER_LABELS);
      this.#latest = { pods, until: performance.now() + LIST_KEPT_MS };
    }
    return this.#latest.pods;
  }
}
