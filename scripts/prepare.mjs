// npm runs this before it packs Postern, which it also does to install from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";

// Neither `npm pack` nor a global install from git fetches the dependencies that the bundle is made from.
if (!existsSync("node_modules/esbuild")) {
  const flags = ["--global=false", "--prefix=.", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["ci", ...flags], { stdio: ["ignore", "ignore", "inherit"] });
}
await import("./bundle.mjs");
