// The schema of a ProxyConfig's `listenerSets`, which limits the ports and protocols that ListenerSets may use on a
// Gateway. translator/gateway/listener-set-limits.ts enforces it.
import type { Static } from "@sinclair/typebox";
import { choice, integer, listOf, record, section } from "./schema.ts";

const portRange = record(
  "A range of ports.",
  { from: integer("Its first port.", 1, 65535), to: integer("Its last port.", 1, 65535) },
  {},
  { "self.from <= self.to": "from must not exceed to" },
);

export const listenerSets = section("Limits the listeners of ListenerSets. The Gateway's own are not limited.", {
  ports: listOf(
    "The ports that they may use. With neither this nor portRanges, they may use any.",
    integer("A port.", 1, 65535),
    256,
    0,
  ),
  portRanges: listOf("Further ports that they may use.", portRange, 64, 0),
  protocols: listOf(
    "The protocols that they may use. The default is all.",
    choice("A protocol.", ["HTTP", "HTTPS", "TLS", "TCP", "UDP"]),
    5,
    0,
  ),
});

export type ListenerSetLimits = Static<typeof listenerSets>;
