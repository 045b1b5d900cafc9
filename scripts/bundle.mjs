// Builds dist/ with every dependency inside it, so that an installed Postern needs nothing but Node.
import { rmSync } from "node:fs";
import { build } from "esbuild";

// Importing node:http as an ES module reads all its exports, and its WebSocket getter then loads the whole of undici.
const requireHttp = {
  name: "require-http",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^node:http$/ }, ({ path }) => ({ path, namespace: "required" }));
    onLoad({ filter: /^/, namespace: "required" }, () => ({ contents: 'module.exports = require("http");' }));
  },
};

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    postern: "cmd/postern/main.ts",
    "watchdog-thread": "internal/watchdog/thread.ts",
    "hash-thread": "internal/policy-service/hash-thread.ts",
    "tenant-diff-process": "internal/command/tenant-diff-process.ts",
    "parser-thread": "internal/provider/files/parser-thread.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // The Kubernetes client's node-fetch loads this polyfill with its Unicode tables, and then uses Node's own URL.
  alias: { "whatwg-url": "node:url" },
  plugins: [requireHttp],
  // V8 keeps the source in memory. Names stay, for stack traces.
  minifyWhitespace: true,
  lineLimit: 200,
  legalComments: "linked",
  // Several dependencies are CommonJS, and call require for Node's own modules.
  banner: {
    js: 'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);',
  },
  logLevel: "warning",
});

// The code looks for each Lua script beside itself. Two scripts with one name fail the build.
await build({
  entryPoints: ["internal/**/*.lua"],
  outdir: "dist",
  entryNames: "[name]",
  loader: { ".lua": "copy" },
  logLevel: "warning",
});

// The dashboard, which runs in a browser.
await build({
  entryPoints: ["index.html", "icon.svg", "style.css", "main.tsx"].map((file) => `internal/web/${file}`),
  outdir: "dist/page",
  loader: { ".html": "copy", ".svg": "copy" },
  bundle: true,
  format: "esm",
  minify: true,
  logLevel: "warning",
});
