// The schema of `status.protected` in a TrafficPolicy. It records which traffic each of the policy's targets takes, so
// that the policy goes on protecting that traffic if the target is renamed or deleted, even after Postern restarts. To
// protect traffic is to apply the parts of the policy that keep requests out, such as its access rules. `record`
// (../schema.ts) takes a description, the required fields and the optional fields.
import { type Static, type TString, Type } from "@sinclair/typebox";
import { choice, listOf, record, toggle } from "../schema.ts";

const string = (description: string): TString => Type.String({ description });

const valueMatch = record(
  "A condition.",
  { name: string("The name."), type: choice("How to compare.", ["exact", "regex"]), value: string("The value.") },
  {},
);

const match = record(
  "One match of a rule.",
  {
    path: record(
      "Its path.",
      { type: choice("How to compare.", ["exact", "prefix", "regex"]), value: string("The value.") },
      {},
    ),
  },
  {
    method: string("Its method."),
    headers: Type.Array(valueMatch, { description: "Its headers." }),
    queryParams: Type.Array(valueMatch, { description: "Its query parameters." }),
    grpc: record(
      "Set if it matches only gRPC. The lengths give its precedence.",
      {
        serviceLength: Type.Integer({ description: "Of the service." }),
        methodLength: Type.Integer({ description: "Of the method." }),
      },
      {},
    ),
  },
);

const listener = record(
  "A listener.",
  {
    gateway: string("Its Gateway's namespace and name."),
    port: string("Its port, as in tcp-443."),
    hostname: string("Its hostname, or * for any."),
  },
  {},
);

const target = record(
  "The traffic that one target takes, or last took.",
  {
    target: string("Its kind, namespace and name."),
    listeners: Type.Array(listener, { description: "Where it is served." }),
  },
  {
    sectionName: string("The rule or listener."),
    selected: record(
      "Set for a route that the policy selected by its labels.",
      { kind: string("Its kind."), name: string("Its name.") },
      {},
    ),
    missing: toggle("Whether the target is gone."),
    hostnames: Type.Array(string("A hostname, or * for any."), { description: "A route's hostnames." }),
    createdAt: string("When a route was created. Of two equal matches, the older route's wins."),
    matches: Type.Array(match, { description: "A route's matches. Without them, all its requests count." }),
    backends: Type.Array(string("Its kind, namespace and name."), { description: "A route's backends." }),
    neighbours: Type.Array(string("A hash of its hostname and match."), {
      description: "The rules or listeners of the namespace that have precedence over it.",
    }),
  },
);

export const ProtectedTraffic = record(
  "What the policy's routes, listeners and ListenerSets take. If one goes missing, that traffic stays protected until the policy is edited or deleted.",
  {
    observedGeneration: Type.Integer({ description: "The generation of the policy that this is for." }),
    targets: listOf(
      "An entry for each of targetRefs, for the route of each rule that is missing, and for the selected routes that went missing last.",
      target,
      32,
      0,
    ),
  },
  {},
);

export type ProtectedTraffic = Static<typeof ProtectedTraffic>;
/** The record of one target. */
export type ProtectedTarget = Static<typeof target>;
