// Makes the filters of a credential store, and the filter with which a policy's access listener asks one. Envoy parses
// a list of users or keys anew for each filter that has it. So a long list is in an internal listener of its own, the
// store, which all the policies that name the Secret share. What differs between those policies travels in headers.
//
// An *access listener* is the internal listener for a TrafficPolicy's rules that are not inline.
// Routes call it by ext_authz.
import { type Extension, literal } from "../common.ts";
import { anyOf } from "../http/matches.ts";
import { luaFilter, readLua } from "../lua.ts";
import { CLIENT_HEADER } from "./headers.ts";
import { askListener } from "./internal-listener.ts";

/** Tells the store the WWW-Authenticate for the policy's 401. */
export const CHALLENGE_HEADER = "x-postern-challenge";
/** Tells the store which header holds the API key. */
export const KEY_IN_HEADER = "x-postern-key-in";
/** Tells the store in which header to return the client's identity. */
export const IDENTITY_IN_HEADER = "x-postern-identity-in";

/** Inside the store, where Envoy's own filter reads the key. */
export const KEY_HEADER = "x-postern-key";

const ENTRY_SCRIPT = readLua(new URL("credential-store-entry.lua", import.meta.url));
const EXIT_SCRIPT = readLua(new URL("credential-store-exit.lua", import.meta.url));

/**
 * Returns a store's filters: `credentialFilter`, which holds the list, between two scripts, which map the asking
 * policy's headers to the store's and back.
 */
export function storeFilters(credentialFilter: Extension): Extension[] {
  return [luaFilter("postern.store", ENTRY_SCRIPT), credentialFilter, luaFilter("postern.store_exit", EXIT_SCRIPT)];
}

interface StoreQuery {
  /** The store's name. */
  readonly store: string;
  /** The one header of the client's that the store gets. */
  readonly credentialHeader: string;
  /** The headers that carry the policy's own settings. */
  readonly settings: Readonly<Record<string, string>>;
  /** The header in which the policy wants the client's name, if it wants that. */
  readonly identityHeader: string | undefined;
}

/** The filter that has a store check a request, in place of a filter with a copy of the list. */
export function askStore(
  filterName: string,
  { store, credentialHeader, settings, identityHeader }: StoreQuery,
): Extension {
  const added = { ...settings, ...(identityHeader && { [IDENTITY_IN_HEADER]: identityHeader }) };
  return askListener(filterName, {
    cluster: store,
    sent: anyOf([CLIENT_HEADER, credentialHeader]),
    added: Object.entries(added).map(([key, value]) => ({ key, value: literal(value) })),
    identityHeader,
  });
}
