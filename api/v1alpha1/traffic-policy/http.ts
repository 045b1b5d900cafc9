// The schema of the fields of a TrafficPolicy that change HTTP requests and responses, such as compression, rewrites
// and error pages. If several policies above a route rule set one field, the most specific wins, but changes to headers
// add up. The helpers are in ../schema.ts: `record` takes a description, the required fields, the optional fields, and
// CEL rules with their messages. A `section` has only optional fields.
import { Type } from "@sinclair/typebox";
import {
  backendRef,
  choice,
  headerName,
  integer,
  intOrString,
  listOf,
  path,
  record,
  section,
  text,
  toggle,
} from "../schema.ts";

const SOURCES = ["ClientAddress", "Host", "Port", "Scheme", "RequestID"] as const;

const header = record(
  "A header.",
  { name: headerName("Its name.") },
  { value: text("Its value.", 4096), from: choice("Takes the value from the request instead.", SOURCES) },
  { "has(self.value) != has(self.from)": "set either value or from" },
);

const changes = {
  set: listOf("Headers to set, in place of any that are there.", header, 16),
  add: listOf("Headers to add to any that are there.", header, 16),
  remove: listOf("Headers to remove.", headerName("A header."), 16),
};

const content = {
  body: text("The body.", 16_384),
  contentType: text(
    "The body's type. The default is text/plain, or text/html for an error page.",
    256,
    "^[!-~][ -~]*$",
  ),
};

const errorPage = record(
  "A page.",
  { codes: listOf("The status codes for this page.", integer("A status code.", 400, 599), 64) },
  {
    ...content,
    backendRef: backendRef("A server to fetch the page from. It gets the status in X-Code."),
    path: path("The path to fetch. The default is /."),
  },
  { "has(self.body) != has(self.backendRef)": "set either body or backendRef" },
);

export const HTTP_FIELDS = {
  maxRequestSize: intOrString(
    "The largest request body, in bytes or as in 10Mi. A larger one gets 413. Nothing is buffered. 0 means no limit.",
    "^[0-9]{1,9}([KMG]i|[kMG])?$",
  ),
  compression: section("Compresses responses for the clients that accept it.", {
    enabled: toggle("False turns off an inherited setting."),
    encodings: listOf(
      "In order of preference. The default is br, then gzip.",
      choice("An encoding.", ["br", "gzip", "zstd"]),
      3,
    ),
    contentTypes: listOf(
      "The types to compress. The default is the common kinds of text, without event streams.",
      text("A type, such as text/html.", 256, "^[!-~]+$"),
      64,
    ),
  }),
  rewrite: record(
    "Replaces each path that begins with a match for a pattern, unless its rule has a URLRewrite of the path. The query stays.",
    {
      pattern: text("RE2. It must match from the start of the path, and need not reach the end.", 1024),
      replacement: text("The new path. $1 to $9 are what the pattern's groups captured.", 1024, "^/"),
    },
    {},
  ),
  slashes: section("What to do with unusual slashes in a path. A path that is changed is matched again.", {
    repeated: choice("For //. The default is Keep. Merge makes them one, and Reject answers 400.", [
      "Keep",
      "Merge",
      "Reject",
    ]),
    escaped: choice("For %2F and %5C. The default is Keep. Decode turns them into slashes, and Reject answers 400.", [
      "Keep",
      "Decode",
      "Reject",
    ]),
  }),
  respond: record(
    "Sends a fixed response to requests that pass the access rules.",
    { statusCode: integer("The status.", 200, 599) },
    content,
  ),
  errorPages: listOf(
    "Replaces the body of errors, the backend's and the proxy's own, and keeps their status. An empty list turns off inherited pages.",
    errorPage,
    8,
    0,
  ),
  httpsRedirect: section(
    "Redirects plain HTTP to HTTPS, for the hosts that have routes on an HTTPS listener. ACME challenges are left alone.",
    {
      enabled: toggle("False turns off an inherited setting."),
      statusCode: Type.Unsafe<301 | 302 | 307 | 308>({
        description: "The default is 308.",
        type: "integer",
        enum: [301, 302, 307, 308],
      }),
      port: integer("The port to send clients to, if it is not the HTTPS listener's port.", 1, 65535),
    },
  ),
  requestHeaders: section(
    "Changes the headers of requests, before a narrower policy and the rule's filters do.",
    changes,
  ),
  responseHeaders: section(
    "Changes the headers of responses, before a narrower policy and the rule's filters do.",
    changes,
  ),
};

/** The fields above that fail closed: while one is invalid, the policy's targets answer 500. */
export const CLOSING_HTTP_FIELDS = ["respond", "rewrite"] as const;
