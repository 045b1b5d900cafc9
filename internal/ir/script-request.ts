// Tells a browser's navigation from a request that a page makes, such as a fetch. A request that lacks a login is
// redirected to sign in only if it is a navigation. The proxy decides this in Lua, and this copy lets `postern explain`
// predict it.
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

/** The file that has the same function in Lua, for the proxy. */
export const SCRIPT_REQUEST_LUA = new URL("script-request.lua", import.meta.url);
