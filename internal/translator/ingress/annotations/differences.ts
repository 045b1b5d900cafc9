// Where Postern differs from ingress-nginx on purpose, whatever the annotations. The reference page and `postern migrate --report`
// list these.

export const DIFFERENCES_FOR_ALL: readonly string[] = [
  "A client's own Forwarded header, and others that claim an address, are removed unless a trusted proxy sent them.",
  "A backend gets the path with its dot segments resolved. /../x is served as /x, and a stray % is passed on, where nginx answers 400.",
  "A request that a backend could read as a guarded path's, such as /ADMIN or //x/admin beside /admin, must pass that path's access rules, or gets 400.",
];
