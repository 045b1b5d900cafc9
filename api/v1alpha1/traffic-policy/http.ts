// The schema of the fields of a TrafficPolicy that change HTTP requests and responses, such as compression, rewrites
// and error pages. If several policies above a route rule set one field, the most specific wins, but changes to headers
// add up. The helpers are in ../schema.ts: `record` takes a description, the required fields, the optional fields, and
// CEL rules with their messages. A `section` has only optional fields.
import type { TArray, TString, TUnsafe } from "@sinclair/typebox";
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
  statusChoice,
  text,
  toggle,
} from "../schema.ts";
import { header, template, templatedHeader } from "./headers.ts";

const changes = {
  set: listOf("Headers to set, in place of any that are there.", header, 64),
  add: listOf("Headers to add to any that are there.", header, 64),
  remove: listOf("Headers to remove.", headerName("A header."), 64),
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
    headers: listOf("Further headers for the server. Each replaces Postern's own of its name.", templatedHeader, 16),
    proxied: toggle("Sends the server the request's query too, and answers with the server's status, whatever it is."),
    statusCode: integer("The status to answer with. By default, the error's own.", 200, 599),
  },
  { "has(self.body) != has(self.backendRef)": "set either body or backendRef" },
);

const replacements = (description: string): TArray<TUnsafe<{ from: string; to: string }>> =>
  listOf(
    `${description} The first that fits is used.`,
    record(
      "A replacement.",
      { from: text("The text to replace.", 1024, "^[!-~]+$"), to: template("The new text.") },
      {},
    ),
    8,
  );

const dropTrailingSlash = toggle("Drops a slash from the end of Location, unless a query follows it.");
const headerList = (description: string): TString => text(description, 4096, "^[ -~]+$");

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
    { replacement: text("The new path. $1 to $9 are what the pattern's groups captured.", 1024, "^[/$]") },
    {
      pattern: text(
        "RE2. It must match from the start of the path, and need not reach the end. By default, each rule's own RegularExpression path, and the path of a RequestRedirect is then replaced too.",
        1024,
      ),
    },
  ),
  slashes: section("What to do with unusual slashes in a path. A path that is changed is matched again.", {
    repeated: choice(
      "For //. The default is Keep. Merge makes them one, and Reject answers 400. MatchMerged matches as if they were one, and forwards the path as it is.",
      ["Keep", "MatchMerged", "Merge", "Reject"],
    ),
    escaped: choice(
      "For %2F and %5C. The default is Keep. Decode turns them into slashes, and Reject answers 400. MatchDecoded matches as if %2F were a slash, and forwards the path as it is.",
      ["Keep", "MatchDecoded", "Decode", "Reject"],
    ),
  }),
  respond: record(
    "Sends a fixed response to requests that pass the access rules.",
    { statusCode: integer("The status.", 200, 599) },
    {
      ...content,
      location: template("The Location header, for a redirect."),
      dropTrailingSlash,
      lastResort: toggle(
        "Makes the rule take only the requests that no other rule for its hostname takes. It then protects no path.",
      ),
    },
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
      statusCode: statusChoice("The default is 308.", [301, 302, 307, 308]),
      port: integer("The port to send clients to, if it is not the HTTPS listener's port.", 1, 65535),
      dropTrailingSlash,
      acmeChallenges: choice("What to do with their paths. The default is Serve.", ["Serve", "Redirect"]),
    },
  ),
  hsts: section("Sends Strict-Transport-Security with the responses of HTTPS listeners.", {
    enabled: toggle("False turns off an inherited setting."),
    maxAgeSeconds: integer("How long browsers keep to HTTPS. The default is a year.", 0, 2_147_483_647),
    includeSubDomains: toggle("Whether that holds for the hosts below this one too."),
    preload: toggle("Whether browsers may ship with the host on their list."),
  }),
  cors: record(
    "Adds CORS headers to every response, and answers OPTIONS from an allowed origin with 204, before the access rules. Unlike the CORS filter, it passes on the OPTIONS of other origins, and never replaces * by the origin.",
    {
      allowOrigins: listOf(
        "The origins to allow, or only * for all. In a host, * stands for one label.",
        text("An origin.", 253, "^[!-~]+$"),
        256,
      ),
    },
    {
      allowMethods: headerList("The value of Access-Control-Allow-Methods."),
      allowHeaders: headerList("The value of Access-Control-Allow-Headers."),
      exposeHeaders: headerList("The value of Access-Control-Expose-Headers."),
      allowCredentials: toggle("Whether pages may send cookies and passwords."),
      maxAgeSeconds: integer("How long a browser may keep the answer to OPTIONS.", 0, 2_147_483_647),
    },
  ),
  backendHost: template(
    "The Host for the backend, unless the rule has a URLRewrite of it. If it comes out empty, the client's stays.",
  ),
  responseRewrites: section("Rewrites addresses in a backend's response.", {
    location: replacements("For the start of Location."),
    cookieDomain: replacements("For the whole Domain of a cookie, in any case."),
    cookiePath: replacements("For the start of a cookie's Path."),
  }),
  successHeaders: listOf(
    "Headers to add to responses with a status of 200, 201, 204, 206 or a redirect's.",
    templatedHeader,
    64,
  ),
  retry: record(
    "Tries a request again, unless its rule has a retry of its own. One that no backend received is always safe to retry.",
    { attempts: integer("The most tries after the first.", 0, 100) },
    {
      codes: listOf("Statuses of the backend that are retried too.", integer("A status code.", 400, 599), 16),
      onReset: toggle("Whether to retry when the backend closes the connection without an answer."),
      anyMethod: toggle("Also retries a POST, PATCH or LOCK that the backend has received."),
    },
  ),
  fallback: record(
    "Takes the requests of each backend that is missing or has no ready endpoint.",
    { backendRef: backendRef("The backend to use instead.") },
    { headers: listOf("Headers to set while it has replaced all of a rule's backends.", header, 16) },
  ),
  statusCodes: section("The status of some answers that the proxy gives itself.", {
    invalid: statusChoice(
      "For a missing backend, and while an invalid setting of this policy closes its targets. The default is 500.",
      [500, 503],
    ),
    unreachable: statusChoice("For a backend that refuses or closes the connection. The default is 503.", [502, 503]),
  }),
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
export const CLOSING_HTTP_FIELDS = ["respond", "rewrite", "backendHost"] as const;
