// Records the *user*: the name of the person or API client that an access rule has verified, for the access log and for
// rate limits. It is kept in the request's dynamic metadata, which no client can write. If several rules name a user, the
// last one's stays. An access listener returns its user in a header of its answer, whether it admits or refuses.
import { HeaderMutationSchema } from "../../../../api/envoy/envoy/extensions/filters/http/header_mutation/v3/header_mutation_pb.ts";
import { ConfigSchema as HeaderToMetadataSchema } from "../../../../api/envoy/envoy/extensions/filters/http/header_to_metadata/v3/header_to_metadata_pb.ts";
import { type Extension, extension } from "../common.ts";

/** Carries the user out of one of Envoy's filters, or between internal listeners. It is also the key in the metadata. */
export const USER_HEADER = "x-postern-user";

/** In a route's call, holds the user that the request's earlier access rules have verified. */
export const EARLIER_USER_HEADER = "x-postern-earlier-user";

/** The namespace of the metadata. It is the one in which ext_authz puts the headers of an answer. */
export const USER_METADATA = "envoy.filters.http.ext_authz";

/** The Envoy format string that gives the user. */
export const USER = `%DYNAMIC_METADATA(${USER_METADATA}:${USER_HEADER})%`;

/** Defines `recordUser`, for the scripts that verify a user. */
export const USER_LUA = new URL("verified-user.lua", import.meta.url);

const IN_METADATA = { metadataNamespace: USER_METADATA, key: USER_HEADER };

/**
 * Returns the filter that follows one of Envoy's, which has written the user to the policy's `identityHeader`, or else to
 * `USER_HEADER`. That filter overwrites any value that the client sent.
 */
export function recordUser(name: string, identityHeader: string | undefined): Extension {
  const rule = { header: identityHeader ?? USER_HEADER, remove: !identityHeader, onHeaderPresent: IN_METADATA };
  return extension(`${name}_user`, HeaderToMetadataSchema, { requestRules: [rule] });
}

/**
 * The same for the headers to which Envoy's JWT filter has copied a claim. The last that is there counts. A claim may hold
 * line breaks, which must not reach a header of a later call.
 */
export function recordSubject(name: string, headers: readonly string[]): Extension {
  const regexValueRewrite = { pattern: { regex: "[[:cntrl:]]" }, substitution: "?" };
  const onHeaderPresent = { ...IN_METADATA, regexValueRewrite };
  const requestRules = headers.map((header) => ({ header, remove: true, onHeaderPresent }));
  return extension(`${name}_user`, HeaderToMetadataSchema, { requestRules });
}

/** The filter that adds the user, if there is one, to an access listener's answer. */
export const RETURN_USER = extension("postern.return_user", HeaderMutationSchema, {
  mutations: {
    responseMutations: [{ action: { case: "append", value: { header: { key: USER_HEADER, value: USER } } } }],
  },
});
