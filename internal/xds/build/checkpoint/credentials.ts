// The access rules that hold a list of credentials.
import { ApiKeyAuthSchema } from "../../../../api/envoy/envoy/extensions/filters/http/api_key_auth/v3/api_key_auth_pb.ts";
import { BasicAuthSchema } from "../../../../api/envoy/envoy/extensions/filters/http/basic_auth/v3/basic_auth_pb.ts";
import type { ApiKeys, BasicAuth } from "../../../ir/checkpoint.ts";
import { type Extension, extension, inline } from "../common.ts";

export function basicAuthFilter({ users, realm, identityHeader }: BasicAuth): Extension {
  return extension("postern.basic_auth", BasicAuthSchema, {
    users: inline(users),
    realm,
    forwardUsernameHeader: identityHeader,
  });
}

export function apiKeyFilter({ keys, header, identityHeader }: ApiKeys): Extension {
  return extension("postern.api_keys", ApiKeyAuthSchema, {
    credentials: keys.split("\n").map((line) => {
      const colon = line.indexOf(":");
      return { client: line.slice(0, colon), key: line.slice(colon + 1) };
    }),
    keySources: [{ header }],
    forwarding: { header: identityHeader },
  });
}
