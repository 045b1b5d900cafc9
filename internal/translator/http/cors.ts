import type { HTTPRouteCors } from "../../../api/gateway/types.ts";
import type { Cors } from "../../ir/http.ts";

export function translateCors(cors: HTTPRouteCors): Cors {
  const {
    allowOrigins = [],
    allowMethods = [],
    allowHeaders = [],
    exposeHeaders = [],
    allowCredentials = false,
    maxAge,
  } = cors;
  // A browser leaves the scheme's own port out of Origin.
  const origins = allowOrigins.map((origin) => origin.toLowerCase().replace(/^(http:.*):80$|^(https:.*):443$/, "$1$2"));
  return {
    origins,
    methods: allowMethods,
    headers: allowHeaders,
    // With credentials, the spec forbids the wildcard, which a browser would take for a header's name.
    exposeHeaders: exposeHeaders.filter((name) => !allowCredentials || name !== "*"),
    credentials: allowCredentials,
    maxAgeSeconds: maxAge,
  };
}
