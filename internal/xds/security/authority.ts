// Maintains the certificate authority (CA) by which Envoy pods verify the xDS server. The replicas share the CA through
// a Secret, and each issues its own serving certificate from it, in memory. rotation.ts says when a CA is replaced.
// There is no leader here: any controller replica writes the Secret when a change is due, and if several do, all but
// one get a 409 Conflict.
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { distinctUntilChanged, Observable } from "rxjs";
import { SerialJob } from "../../collection/serial-job.ts";
import { hasStatus } from "../../kube/api-error.ts";
import { type BackoffLimits, backoffMs } from "../../kube/backoff.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { ApiResource, KubeObject } from "../../kube/object.ts";
import { reflect } from "../../kube/reflector.ts";
import type { KeyPair } from "../server/tls-listener.ts";
import { type Certificate, issueServing } from "./certificates.ts";
import {
  toPemBundle,
  decodeKeyring,
  encodeKeyring,
  type Keyring,
  type SecretData,
  SIGNING_KEY_BYTES,
} from "./keyring.ts";
import { isDueForRenewal, isValid, needsRotation, rotate, currentSigner } from "./rotation.ts";

/** The current certificates and keys, for the xDS server and for the proxies' ConfigMaps. */
export interface Trust {
  /** The authorities that proxies must trust, as PEM. */
  readonly bundle: string;
  /** This replica's certificate and key for the xDS port. */
  readonly serving: KeyPair;
  /** When the authority that signed `serving` expires. Both times are in milliseconds since the epoch. */
  readonly authorityExpiresAt: number;
  readonly servingExpiresAt: number;
  /**
   * The HMAC key that signs the ProxyConfig settings saved in a Gateway's ConfigMap: 32 random bytes in base64, the
   * same on every replica. Renewals leave it alone.
   */
  readonly signingKey: string;
}

/** The lifetimes of certificates, and the waits between checks. Tests shorten them. */
interface AuthorityTiming {
  readonly authorityMs: number;
  readonly servingMs: number;
  /** How often to look at the clock. One long timer would overflow, and would miss a clock that jumps. */
  readonly checkMs: number;
  readonly backoff: BackoffLimits;
}

/** Where the authority's Secret is, and what name the serving certificate is for. */
export interface AuthorityOptions {
  readonly namespace: string;
  readonly secretName: string;
  /** The DNS name by which proxies reach the xDS server. */
  readonly serverName: string;
  readonly log: Logger;
  readonly timing?: Partial<AuthorityTiming>;
}

interface Secret extends KubeObject {
  readonly data?: SecretData;
}

const DAY_MS = 24 * 60 * 60 * 1000;

const TIMING: AuthorityTiming = {
  authorityMs: 365 * DAY_MS,
  servingMs: 30 * DAY_MS,
  checkMs: 60_000,
  backoff: { firstMs: 500, maxMs: 30_000 },
};

const SECRETS: ApiResource = { group: "", versions: ["v1"], kind: "Secret", plural: "secrets", namespaced: true };

/**
 * Creates and renews the authority and the serving certificate while subscribed, and emits them whenever they change.
 * It emits nothing until there is an authority, and never errors or completes. Each subscription does all the work, so
 * share one.
 */
export function maintainAuthority(client: KubeClient, options: AuthorityOptions): Observable<Trust> {
  const { namespace, secretName, log } = options;
  return new Observable<Trust>((subscriber) => {
    const maintainer = new AuthorityMaintainer(client, options, { ...TIMING, ...options.timing }, (trust) =>
      subscriber.next(trust),
    );
    const resource = { ...SECRETS, namespace, fieldSelector: `metadata.name=${secretName}` };
    const watch = reflect(client, resource).subscribe((event) => {
      if (event.type === "failed") log.warn({ err: event.error }, "cannot watch the Secret of the xDS authority");
      else maintainer.secretChanged();
    });
    return () => {
      watch.unsubscribe();
      maintainer.stop();
    };
  }).pipe(distinctUntilChanged<Trust>(isDeepStrictEqual));
}

/** Checks the Secret and the serving certificate when the Secret changes, and every `checkMs`. */
class AuthorityMaintainer {
  /** Runs `#check` whenever it is woken, and never twice at once. */
  readonly #checks = new SerialJob(
    () => this.#check(),
    (error) => this.options.log.error({ err: error }, "the xDS authority is no longer maintained"),
  );
  /**
   * The keys in use. A new CA is put here only after it has been stored in the Secret, so nothing is signed by one
   * whose write lost to another replica's.
   */
  #keyring?: Keyring;
  /** The serving certificate, with the PEM of the authority that signed it. */
  #serving?: { readonly signer: string; readonly certificate: Certificate };
  /** Whether the Secret may have changed since it was last read. */
  #isStale = true;
  #failures = 0;
  #timer?: NodeJS.Timeout;
  #stopped = false;

  constructor(
    private readonly client: KubeClient,
    private readonly options: AuthorityOptions,
    private readonly timing: AuthorityTiming,
    private readonly emit: (trust: Trust) => void,
  ) {}

  secretChanged(): void {
    this.#isStale = true;
    this.#checks.wake();
  }

  stop(): void {
    this.#stopped = true;
    clearTimeout(this.#timer);
  }

  async #check(): Promise<void> {
    clearTimeout(this.#timer);
    if (this.#stopped) return;
    let waitMs = this.timing.checkMs;
    try {
      // The serving certificate is renewed even while the API server is away.
      await this.#syncSecret().finally(() => this.#publish());
      this.#failures = 0;
    } catch (error) {
      this.#isStale = true;
      this.#failures++;
      waitMs = backoffMs(this.timing.backoff, this.#failures, error);
      // A conflict means that another replica wrote first.
      if (!hasStatus(error, 409)) this.options.log.error({ err: error }, "cannot maintain the xDS authority");
    }
    if (!this.#stopped) this.#timer = setTimeout(() => this.#checks.wake(), waitMs);
  }

  /** Reads the Secret, and writes it if it is missing, damaged or due for a rotation. */
  async #syncSecret(): Promise<void> {
    if (!this.#isStale && this.#keyring && !needsRotation(this.#keyring.authorities)) return;
    this.#isStale = false;
    const { namespace, secretName: name, log } = this.options;
    const emptySecret: Secret = { apiVersion: "v1", metadata: { namespace, name } };
    const stored = await this.client.get<Secret>(SECRETS, emptySecret);

    // What the Secret has lost is put back from memory, since the proxies still trust it.
    const decoded = decodeKeyring(stored?.data);
    const authorities = decoded.authorities ?? this.#keyring?.authorities;
    const signingKey = decoded.signingKey ?? this.#keyring?.signingKey;
    if (authorities && signingKey) this.#keyring = { authorities, signingKey };
    const wanted = {
      authorities: await rotate(authorities ?? [], this.timing.authorityMs),
      signingKey: signingKey ?? randomBytes(SIGNING_KEY_BYTES).toString("base64"),
    };
    const secret = { ...(stored ?? emptySecret), data: { ...stored?.data, ...encodeKeyring(wanted) } };
    if (this.#stopped || isDeepStrictEqual(secret, stored)) return;

    await (stored ? this.client.replace(SECRETS, secret) : this.client.create(SECRETS, secret));
    this.#keyring = wanted;
    log.info({ secret: `${namespace}/${name}`, authorities: wanted.authorities.length }, "stored the xDS authority");
  }

  /** Emits the current `Trust`, if there is a valid authority. */
  async #publish(): Promise<void> {
    const keyring = this.#keyring;
    const signer = keyring && currentSigner(keyring.authorities);
    if (!keyring || !signer) return;
    const { cert, key, expiresAt } = await this.#servingCertificate(signer);
    this.emit({
      bundle: toPemBundle(keyring.authorities),
      serving: { cert, key },
      authorityExpiresAt: signer.expiresAt,
      servingExpiresAt: expiresAt,
      signingKey: keyring.signingKey,
    });
  }

  /** Returns the serving certificate, after issuing a new one if it is due or the signer has changed. */
  async #servingCertificate(signer: Certificate): Promise<Certificate> {
    const current = this.#serving?.signer === signer.cert ? this.#serving.certificate : undefined;
    if (current && isValid(current) && !isDueForRenewal(current)) return current;
    const certificate = await issueServing(signer, this.options.serverName, this.timing.servingMs);
    this.#serving = { signer: signer.cert, certificate };
    return certificate;
  }
}
