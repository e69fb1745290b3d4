/** Runs a Python module under Pyodide, like `python -m MODULE ARGUMENTS...`. */

import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [configJson, module, ...moduleArguments] = process.argv.slice(2);
const { runtimeDirectory, mounts, importPaths } = JSON.parse(configJson);

const { loadPyodide } = await import(pathToFileURL(join(runtimeDirectory, "pyodide.mjs")));
const pyodide = await loadPyodide({ indexURL: runtimeDirectory });
// Paths are the same on both sides, so that tracebacks and cached bytecode name real files.
for (const directory of mounts) pyodide.mountNodeFS(directory, directory);
pyodide.FS.chdir(process.cwd());

const globals = pyodide.toPy({ module, arguments: moduleArguments, import_paths: importPaths });
const exitCode = pyodide.runPython(
  `
import runpy, sys

sys.path[:0], sys.argv[1:] = import_paths, arguments
exit_code = 0
try:
    runpy.run_module(module, run_name="__main__")
except SystemExit as error:
    exit_code = int(error.code or 0)
exit_code
`,
  { globals },
);
process.exitCode = exitCode;
