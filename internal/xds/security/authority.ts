// Keeps the xDS certificate authority in a Secret, and this replica's serving certificate in memory.
// There is no leader here: any replica writes what is due, and the API server lets one of them win.
import { randomBytes } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Logger } from "pino";
import { distinctUntilChanged, Observable } from "rxjs";
import { Lane } from "../../collection/lane.ts";
import { hasStatus } from "../../kube/api-error.ts";
import { type BackoffLimits, backoffMs } from "../../kube/backoff.ts";
import type { KubeClient } from "../../kube/client.ts";
import type { ApiResource, KubeObject } from "../../kube/object.ts";
import { reflect } from "../../kube/reflector.ts";
import type { KeyPair } from "../server/tls-listener.ts";
import { type Certificate, issueServing } from "./certificates.ts";
import { bundleOf, decodeKeyring, encodeKeyring, type Keyring, type SecretData, SIGNING_KEY_BYTES } from "./keyring.ts";
import { isAging, isValid, needsRotation, rotate, signerOf } from "./rotation.ts";

export interface Trust {
  /** The authorities that proxies must trust, as PEM. */
  readonly bundle: string;
  readonly serving: KeyPair;
  /** Of the authority that signed `serving`. Both times are in milliseconds since the epoch. */
  readonly authorityExpiresAt: number;
  readonly servingExpiresAt: number;
  /** 32 random bytes in base64, the same on every replica. Renewals leave it alone. */
  readonly signingKey: string;
}

export interface AuthorityTiming {
  readonly authorityMs: number;
  readonly servingMs: number;
  /** How often to look at the clock. One long timer would overflow, and would miss a clock that jumps. */
  readonly checkMs: number;
  readonly backoff: BackoffLimits;
}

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

/** Silent until there is an authority. Never errors or completes. Each subscription does all the work, so share one. */
export function maintainAuthority(client: KubeClient, options: AuthorityOptions): Observable<Trust> {
  const { namespace, secretName, log } = options;
  return new Observable<Trust>((subscriber) => {
    const keeper = new Keeper(client, options, { ...TIMING, ...options.timing }, (trust) => subscriber.next(trust));
    const resource = { ...SECRETS, namespace, fieldSelector: `metadata.name=${secretName}` };
    const watch = reflect(client, resource).subscribe((event) => {
      if (event.type === "failed") log.warn({ err: event.error }, "cannot watch the Secret of the xDS authority");
      else keeper.secretChanged();
    });
    return () => {
      watch.unsubscribe();
      keeper.stop();
    };
  }).pipe(distinctUntilChanged<Trust>(isDeepStrictEqual));
}

class Keeper {
  readonly #lane = new Lane(
    () => this.#check(),
    (error) => this.options.log.error({ err: error }, "the xDS authority is no longer maintained"),
  );
  /** Only ever what the Secret has held, so that nothing is signed by an authority that lost a race. */
  #keyring?: Keyring;
  #serving?: { readonly signer: string; readonly certificate: Certificate };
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
    this.#lane.wake();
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
      waitMs = backoffMs(this.timing.backoff, ++this.#failures, error);
      // A conflict means that another replica wrote first.
      if (!hasStatus(error, 409)) this.options.log.error({ err: error }, "cannot maintain the xDS authority");
    }
    if (!this.#stopped) this.#timer = setTimeout(() => this.#lane.wake(), waitMs);
  }

  async #syncSecret(): Promise<void> {
    if (!this.#isStale && this.#keyring && !needsRotation(this.#keyring.authorities)) return;
    this.#isStale = false;
    const { namespace, secretName: name, log } = this.options;
    const blank: Secret = { apiVersion: "v1", metadata: { namespace, name } };
    const stored = await this.client.get<Secret>(SECRETS, blank);

    // What the Secret has lost is put back from memory, since the proxies still trust it.
    const { authorities = this.#keyring?.authorities, signingKey = this.#keyring?.signingKey } = decodeKeyring(
      stored?.data,
    );
    if (authorities && signingKey) this.#keyring = { authorities, signingKey };
    const wanted = {
      authorities: await rotate(authorities ?? [], this.timing.authorityMs),
      signingKey: signingKey ?? randomBytes(SIGNING_KEY_BYTES).toString("base64"),
    };
    const secret = { ...(stored ?? blank), data: { ...stored?.data, ...encodeKeyring(wanted) } };
    if (this.#stopped || isDeepStrictEqual(secret, stored)) return;

    await (stored ? this.client.replace(SECRETS, secret) : this.client.create(SECRETS, secret));
    this.#keyring = wanted;
    log.info({ secret: `${namespace}/${name}`, authorities: wanted.authorities.length }, "stored the xDS authority");
  }

  async #publish(): Promise<void> {
    const keyring = this.#keyring;
    const signer = keyring && signerOf(keyring.authorities);
    if (!keyring || !signer) return;
    const { cert, key, expiresAt } = await this.#servingFrom(signer);
    this.emit({
      bundle: bundleOf(keyring.authorities),
      serving: { cert, key },
      authorityExpiresAt: signer.expiresAt,
      servingExpiresAt: expiresAt,
      signingKey: keyring.signingKey,
    });
  }

  async #servingFrom(signer: Certificate): Promise<Certificate> {
    const held = this.#serving?.signer === signer.cert ? this.#serving.certificate : undefined;
    if (held && isValid(held) && !isAging(held)) return held;
    const certificate = await issueServing(signer, this.options.serverName, this.timing.servingMs);
    this.#serving = { signer: signer.cert, certificate };
    return certificate;
  }
}
