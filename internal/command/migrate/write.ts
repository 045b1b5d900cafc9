// Writes the files of `postern migrate --out-dir`. A file that is there with other content may have been edited, so then none is written.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";

/** `files` has the text of each path within the folder. */
export async function writeNewFiles(folder: string, files: ReadonlyMap<string, string>): Promise<void> {
  for (const [path, text] of files) {
    const old = await readFile(join(folder, path), "utf8").catch(() => text);
    if (old !== text)
      throw new Error(`${join(folder, path)} exists, and has other content. Remove it, or give another folder.`);
  }
  for (const [path, text] of files) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), text);
  }
}
