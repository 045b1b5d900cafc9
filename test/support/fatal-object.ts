// No known object kills Postern, so the tests make one: they load code into it that goes wrong on one route.

import * as m from "./manifests.ts";

export const FATAL_ROUTE = m.route("fatal", [m.rule("/", "fatal-service")], { hostnames: ["fatal.test"] });

const FAULTS = {
  "never ends": "for (;;);",
  "fills the heap": "for (const kept = []; ; ) kept.push(new Array(10_000).fill(0.5));",
  "fills memory": "for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 20, 1));",
};

export type Fault = keyof typeof FAULTS;

/** The fault comes when a key with this ending is looked up under this function. */
const TRIGGERS = {
  route: { ending: "/fatal-service", caller: "Recorder.get" },
  host: { ending: "|fatal.test", caller: "Recorder.lookup" },
};

/** For Node's `--import`. The fault is in the translation of the route, or in gathering the rules of its host. */
export function fatalCode(fault: Fault, stage: keyof typeof TRIGGERS): string {
  const { ending, caller } = TRIGGERS[stage];
  const code = `
    const get = Map.prototype.get;
    Map.prototype.get = function (key) {
      if (typeof key === "string" && key.endsWith("${ending}") && new Error().stack.includes("${caller}")) {
        ${FAULTS[fault]}
      }
      return get.call(this, key);
    };`;
  return `data:text/javascript;base64,${btoa(code)}`;
}
