// Keeps the Secret with the keys of the policy service in a cluster, and works out from it how proxies reach that service.
// Any replica creates the Secret if it is missing. If several do, all but one get a 409 Conflict and read it again.
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { distinctUntilChanged, Observable } from "rxjs";
import { SerialJob } from "../collection/serial-job.ts";
import { POLICY_SERVICE_NAME, POLICY_SERVICE_PORT, type PolicyServiceAddress } from "../ir/policy-service.ts";
import { LIMIT_SERVICE_NAME } from "../ir/shared-limits.ts";
import { hasStatus } from "../kube/api-error.ts";
import { type BackoffLimits, backoffMs } from "../kube/backoff.ts";
import type { KubeClient } from "../kube/client.ts";
import type { KubeObject } from "../kube/object.ts";
import { reflect } from "../kube/reflector.ts";
import { KEY_FILES, limitKeyOf, readKeys, type ServiceKeys, tokenOf } from "../policy-service/keys.ts";
import { KINDS } from "../table/kinds.ts";
import { createAuthority, issueServing } from "../xds/security/certificates.ts";
import type { SecretData } from "../xds/security/keyring.ts";

/**
 * The certificate never expires in practice, so the service works however long the controller is away. Its authority signs
 * nothing else, since that key is thrown away. To revoke the certificate is to replace the Secret.
 */
const LIFETIME_MS = 100 * 365 * 24 * 60 * 60 * 1000;

const BACKOFF: BackoffLimits = { firstMs: 500, maxMs: 30_000 };

const UNAVAILABLE =
  "cannot read or store the Secret of the policy service, without which bcrypt, MD5 and crypt passwords get 500 and no rate limit is shared. Check that the RBAC rules are those of this version's chart";

/** All of the address that follows from the keys. */
export type KeyedAddress = Omit<PolicyServiceAddress, "limitTimeoutMs">;

interface Secret extends KubeObject {
  readonly data?: SecretData;
}

/**
 * Emits the service's address, and again whenever its keys change. It emits undefined if the first attempt is forbidden, as
 * under the RBAC rules of an older chart, so that the controller can start without the service.
 */
export function maintainPolicyServiceKeys(
  client: KubeClient,
  namespace: string,
  log: Logger,
): Observable<KeyedAddress | undefined> {
  const hostname = `${POLICY_SERVICE_NAME}.${namespace}.svc`;
  const emptySecret: Secret = { apiVersion: "v1", metadata: { namespace, name: POLICY_SERVICE_NAME } };
  let keys: ServiceKeys | undefined;

  async function syncSecret(): Promise<void> {
    const stored = await client.get<Secret>(KINDS.Secret, emptySecret);
    const storedKeys = readKeys((name) => atob(stored?.data?.[name] ?? ""));
    keys = storedKeys ?? keys;
    if (storedKeys) return;
    // What the Secret has lost is put back from memory, since the service and the proxies still use it.
    const wanted = keys ?? (await createKeys(hostname));
    const secret = { ...(stored ?? emptySecret), data: toSecretData(wanted) };
    await (stored ? client.replace(KINDS.Secret, secret) : client.create(KINDS.Secret, secret));
    keys = wanted;
    log.info({ secret: `${namespace}/${POLICY_SERVICE_NAME}` }, "stored the keys of the policy service");
  }

  function address(): KeyedAddress | undefined {
    if (!keys) return undefined;
    // Both servers have the one certificate.
    const passwords = { hostname, port: POLICY_SERVICE_PORT, tls: { serverName: hostname, ca: keys.ca } };
    const limits = { ...passwords, hostname: `${LIMIT_SERVICE_NAME}.${namespace}.svc` };
    return { passwords, token: tokenOf(keys), limits, limitKey: limitKeyOf(keys) };
  }

  const addresses = new Observable<KeyedAddress | undefined>((subscriber) => {
    let failures = 0;
    let retry: NodeJS.Timeout | undefined;
    const checks = new SerialJob(check, (error) => subscriber.error(error));

    async function check(): Promise<void> {
      clearTimeout(retry);
      if (subscriber.closed) return;
      try {
        await syncSecret();
        failures = 0;
        subscriber.next(address());
      } catch (error) {
        if (subscriber.closed) return;
        retry = setTimeout(() => checks.wake(), backoffMs(BACKOFF, ++failures, error));
        if (hasStatus(error, 403)) subscriber.next(address());
        if (!hasStatus(error, 409)) log.warn({ err: error }, UNAVAILABLE);
      }
    }

    const resource = { ...KINDS.Secret, namespace, fieldSelector: `metadata.name=${POLICY_SERVICE_NAME}` };
    subscriber.add(reflect(client, resource).subscribe(() => checks.wake()));
    return () => clearTimeout(retry);
  });
  return addresses.pipe(distinctUntilChanged<KeyedAddress | undefined>(isDeepStrictEqual));
}

async function createKeys(hostname: string): Promise<ServiceKeys> {
  const authority = await createAuthority(LIFETIME_MS, "policy service");
  const { cert, key } = await issueServing(authority, hostname, LIFETIME_MS, "policy service");
  return { ca: authority.cert, cert, key };
}

function toSecretData({ ca, cert, key }: ServiceKeys): SecretData {
  return { [KEY_FILES.ca]: btoa(ca), [KEY_FILES.cert]: btoa(cert), [KEY_FILES.key]: btoa(key) };
}
