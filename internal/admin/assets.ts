// Loads the dashboard's static files, which are built from internal/web, for the admin server to serve.
import { readFileSync } from "node:fs";
import type { Asset } from "./api-server.ts";

/** The file and the media type for each URL path. */
const FILES = {
  "/": ["index.html", "text/html"],
  "/main.js": ["main.js", "text/javascript"],
  "/style.css": ["style.css", "text/css"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
} as const;

/**
 * Returns the files by URL path. scripts/bundle.mjs puts them in dist/page, beside the chunk that this code ends up in.
 */
export function pageAssets(): Map<string, Asset> {
  return new Map(
    Object.entries(FILES).map(([path, [file, type]]) => [
      path,
      { type: `${type}; charset=utf-8`, body: readFileSync(new URL(`page/${file}`, import.meta.url), "utf8") },
    ]),
  );
}
