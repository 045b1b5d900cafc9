// Builds dist/ with every dependency inside it, so that an installed Postern needs nothing but Node.
import { rmSync } from "node:fs";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: {
    postern: "cmd/postern/main.ts",
    "watchdog-thread": "internal/watchdog/thread.ts",
    "parser-thread": "internal/provider/files/parser-thread.ts",
  },
  outdir: "dist",
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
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
