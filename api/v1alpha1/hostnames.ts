// The schema of a ProxyConfig's `hostnames`, which says which namespace may use each hostname of a shared Gateway.
// translator/ownership enforces it.
import { choice, duration, listOf, record, section, text } from "./schema.ts";
import { namespaceSet } from "./selectors.ts";

export const DEFAULT_HOLD = "10m";

const pattern = text(
  "A hostname, a wildcard such as *.example.com, or * for all hostnames.",
  253,
  String.raw`^(\*|(\*\.)?[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)$`,
);

export const hostnames = section(
  "Which namespaces may use which hostnames.",
  {
    ownership: choice(
      "Shared, the default, merges the routes of all namespaces. FirstClaim gives a hostname to the namespace that has used it longest. Listed allows only what `owners` lists.",
      ["Shared", "FirstClaim", "Listed"],
    ),
    holdFor: duration(
      `How long a namespace keeps a claim after its last use, so that it can delete and create its objects. The default is ${DEFAULT_HOLD}.`,
    ),
    owners: listOf(
      "Gives hostnames to namespaces. The narrowest pattern that covers a hostname decides. Under FirstClaim, the list comes before any claim.",
      record(
        "Some hostnames and their owners.",
        { hostnames: listOf("The patterns.", pattern, 256), namespaces: namespaceSet },
        {},
      ),
      256,
    ),
  },
  {
    "!has(self.owners) || has(self.ownership) && self.ownership != 'Shared'":
      "owners needs ownership: Listed or FirstClaim",
  },
);
