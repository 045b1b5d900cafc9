// The `prepare` script of package.json, which builds dist/. npm runs it before it packs Postern, which it also does to
// install from a git URL.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, realpathSync, unlinkSync } from "node:fs";
import { join } from "node:path";

// Neither `npm pack` nor a global install from git fetches the dependencies that the bundle is made from.
if (!existsSync("node_modules/esbuild")) {
  const flags = ["--global=false", "--prefix=.", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"];
  execFileSync("npm", ["ci", ...flags], { stdio: ["ignore", "ignore", "inherit"] });
}

// While it prepares a git URL for a global install, npm links the package's place to its temporary clone by mistake.
// It would then unpack through that link and delete the clone, and leave a command that does not run.
const place = join(process.env.npm_config_global_prefix ?? "", "lib/node_modules/postern");
if (process.env._PACOTE_NO_PREPARE_ && existsSync(place) && realpathSync(place) === process.cwd()) {
  unlinkSync(place);
  mkdirSync(place);
}

await import("./bundle.mjs");
