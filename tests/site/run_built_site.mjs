/** Runs Python from standard input with only the runtime and packages of a built site. */

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [runtimeDirectory, packageDirectory] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(runtimeDirectory, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL: runtimeDirectory });
const extractDir = pyodide.runPython("import site; site.getsitepackages()[0]");
for (const name of readdirSync(packageDirectory)) {
  const archive = new Uint8Array(readFileSync(join(packageDirectory, name)));
  pyodide.unpackArchive(archive, "zip", { extractDir });
}
try {
  pyodide.runPython(readFileSync(0, "utf8"));
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
