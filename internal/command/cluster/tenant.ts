// Asks a cluster's Postern as a tenant: someone with rights in one namespace, who may not port-forward to Postern's pods.
// admin/tenant/protocol.ts says how. The controller decides what an answer holds, and nothing is filtered here.
import { AdminError } from "../../admin/api-server.ts";
import { type Query, type Replica, toSearchParams } from "../../admin/client.ts";
import {
  type DiffRequest,
  MAX_DIFF_BYTES,
  REPLICA_HEADER,
  type ReplicaEntry,
  TENANT_PORT_NAME,
  TOKEN_HEADER,
  TOKEN_REFUSED,
  VIEW_TOKENS,
  type ViewToken,
  viewTokenIn,
} from "../../admin/tenant/protocol.ts";
import type { Target, Version } from "../../inspect/rollout/targets.ts";
import { ApiError, hasStatus } from "../../kube/api-error.ts";
import type { KubeClient } from "../../kube/client.ts";
import { titleOf } from "../../object/ref.ts";
import type { DiffResult } from "../compare.ts";

type Call = Omit<Parameters<KubeClient["call"]>[0], "path">;

export class Tenant {
  #token: Promise<string | undefined>;

  private constructor(
    private readonly client: KubeClient,
    readonly namespace: string,
    private readonly posternNamespace: string,
    token: string | undefined,
  ) {
    this.#token = Promise.resolve(token);
  }

  /** Resolves with undefined if Kubernetes does not let the user read the namespace's ViewToken. */
  static async in(client: KubeClient, namespace: string, posternNamespace: string): Promise<Tenant | undefined> {
    try {
      return new Tenant(client, namespace, posternNamespace, await readToken(client, namespace));
    } catch (error) {
      if (hasStatus(error, 403)) return undefined;
      throw error;
    }
  }

  /** Lists the replicas as they are now: the ready ones first, and last those that cannot start. */
  async replicas(): Promise<Replica[]> {
    return (await this.#ask<ReplicaEntry[]>("replicas")).map(({ name, isStuck }) => ({
      name,
      isStuck,
      ask: <T>(endpoint: string, query?: Query): Promise<T> =>
        isStuck
          ? Promise.reject(new Error(`Postern's pod ${name} is not running.`))
          : this.#ask<T>(endpoint, query, { headers: { [REPLICA_HEADER]: name } }),
    }));
  }

  /** Returns the object's current version in the API server, or undefined if there is no such object. */
  async versionOf(target: Target): Promise<Version | undefined> {
    return (await this.#ask<{ version?: Version }>("version", { object: titleOf(target) })).version;
  }

  diff(request: DiffRequest): Promise<DiffResult> {
    const body = JSON.stringify(request);
    const length = Buffer.byteLength(body);
    if (length > MAX_DIFF_BYTES)
      throw new Error(`Postern compares at most ${MAX_DIFF_BYTES / 2 ** 20} MiB of files for a namespace. Give fewer.`);
    const headers = { "content-type": "application/json", "content-length": `${length}` };
    return this.#ask("diff", {}, { method: "POST", headers, body });
  }

  async #ask<T>(endpoint: string, query: Query = {}, call: Call = {}): Promise<T> {
    const send = (token: string): Promise<T> =>
      this.#send(endpoint, query, { ...call, headers: { ...call.headers, [TOKEN_HEADER]: token } });
    const known = this.#token;
    const token = await known.catch(() => undefined);
    try {
      if (token) return await send(token);
    } catch (error) {
      if (!(error instanceof AdminError && error.status === TOKEN_REFUSED)) throw error;
    }
    // Requests that meet the same old token share one renewal.
    if (this.#token === known) this.#token = this.#renew();
    return send((await this.#token) ?? "");
  }

  /** Has Postern write a fresh token, and reads it. So Kubernetes checks the user's rights again. */
  async #renew(): Promise<string> {
    await this.#send("token", {}, { method: "POST" });
    const token = await readToken(this.client, this.namespace);
    if (token) return token;
    throw new Error(
      `Postern has written no ViewToken in namespace ${this.namespace}. It may not serve that namespace, or the cluster may lack the CRD viewtokens.postern.dev. Choose another with --namespace, or ask the cluster's operator.`,
    );
  }

  async #send<T>(endpoint: string, query: Query, call: Call): Promise<T> {
    const proxy = `/api/v1/namespaces/${this.posternNamespace}/services/https:postern:${TENANT_PORT_NAME}/proxy`;
    const path = `${proxy}/namespaces/${this.namespace}/${endpoint}?${toSearchParams(query)}`;
    try {
      return await this.client.call<T>({ ...call, path });
    } catch (cause) {
      const { message } = cause as Error;
      if (hasStatus(cause, 400, TOKEN_REFUSED)) throw new AdminError(cause.status, message);
      const remedy =
        cause instanceof ApiError && cause.status === 403
          ? ". If Postern is in another namespace, give --postern-namespace. Otherwise ask the cluster's operator about selfService.groups."
          : "";
      throw new Error(`cannot ask Postern about namespace ${this.namespace}: ${message}${remedy}`, { cause });
    }
  }
}

async function readToken(client: KubeClient, namespace: string): Promise<string | undefined> {
  return (await client.get<ViewToken>(VIEW_TOKENS, viewTokenIn(namespace)))?.token;
}
