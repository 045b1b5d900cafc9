// No known object kills Postern, so the tests make one: they load code into it that goes wrong on one hostname.

export const FATAL_HOST = "fatal.test";

const FAULTS = {
  "never ends": "for (;;);",
  "fills the heap": "for (const kept = []; ; ) kept.push(new Array(10_000).fill(0.5));",
  "fills memory": "for (const kept = []; ; ) kept.push(Buffer.alloc(2 ** 20, 1));",
};

export type Fault = keyof typeof FAULTS;

/** The fault comes when the hostname is split under this function. The route's own translation is the first to split it. */
const CALLERS = { route: "", host: "inOrder" };

/** For Node's `--import`. */
export function fatalCode(fault: Fault, stage: keyof typeof CALLERS): string {
  const code = `
    const split = String.prototype.split;
    String.prototype.split = function (...args) {
      if (this === "${FATAL_HOST}" && new Error().stack.includes("${CALLERS[stage]}")) { ${FAULTS[fault]} }
      return split.apply(this, args);
    };`;
  return `data:text/javascript;base64,${btoa(code)}`;
}
