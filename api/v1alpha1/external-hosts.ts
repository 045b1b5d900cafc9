// The schema of a ProxyConfig's `externalHosts`, the operator's lists of the hosts outside the cluster that tenants may
// have Postern and its proxies connect to. translator/backend/external-hosts.ts enforces it.
import type { Static } from "@sinclair/typebox";
import { integer, listOf, record, section, text, toggle } from "./schema.ts";
import { namespaceSet } from "./selectors.ts";

const LABEL = "[a-z0-9_]([-a-z0-9_]*[a-z0-9_])?";

const host = text(
  "A hostname, an IP address, a wildcard such as *.example.com, or * for all hosts.",
  253,
  String.raw`^(\*|(\*\.)?${LABEL}(\.${LABEL})*|[0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)$`,
);

const entry = record(
  "Some hosts, and who may use them.",
  { hosts: listOf("Hostnames in lower case, IP addresses, wildcards such as *.example.com, or * for all.", host, 256) },
  {
    ports: listOf("The ports that may be used. The default is all.", integer("A port.", 1, 65535), 64),
    namespaces: { ...namespaceSet, description: "The namespaces that may use them. The default is all." },
    allowLocalAddresses: toggle(
      "Whether they may be, or resolve to, loopback and link-local addresses. The default is false.",
    ),
  },
);

export const externalHosts = section(
  "The hosts outside the cluster that may be used, on all Gateways. A list takes the place of --allow-external-backends. This may be set only in a ProxyConfig in Postern's own namespace, which nothing needs to refer to.",
  {
    issuers: listOf("The hosts for jwt and oidc: issuers, their keys and their token endpoints.", entry, 256, 0),
    backends: listOf("The hosts for ExternalName Services, XBackends and forwardAuth.url.", entry, 256, 0),
  },
);

export type ExternalHostLists = Static<typeof externalHosts>;

export type ExternalHostEntry = Static<typeof entry>;
