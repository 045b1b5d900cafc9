/**
 * Whether a request comes from a script, an image or a WebSocket, and not from a page that is being opened. Only a page
 * can follow a redirect to sign in. Browsers send Sec-Fetch-Mode only over HTTPS, and some not for a WebSocket.
 * `header` gives a header's value in lower case, or the empty string.
 */
export function isScriptRequest(header: (name: string) => string): boolean {
  const mode = header("sec-fetch-mode");
  if (mode) return mode !== "navigate";
  if (header("x-requested-with") === "xmlhttprequest" || header("sec-websocket-version")) return true;
  return /json|event-stream/.test(header("accept")) && !header("accept").includes("text/html");
}

/** The same as a Lua function of a request's headers, for the proxy. */
export const IS_SCRIPT_REQUEST = `
local function isScriptRequest(headers)
  local function header(name) return (headers:get(name) or ""):lower() end
  local mode, accept = header("sec-fetch-mode"), header("accept")
  if mode ~= "" then return mode ~= "navigate" end
  if header("x-requested-with") == "xmlhttprequest" or header("sec-websocket-version") ~= "" then return true end
  return (accept:find("json") or accept:find("event%-stream")) and not accept:find("text/html")
end
`;
