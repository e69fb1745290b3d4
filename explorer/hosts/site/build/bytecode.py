"""Compiles modules to reproducible bytecode. This file is also the script that does the work."""

import importlib.util
import marshal
import subprocess
import sys

# The flags, timestamp and size of the source, which are ignored when there is no source file.
_HEADER_PADDING = bytes(12)


def compile_modules(sources: dict[str, bytes], optimization_level: int) -> dict[str, bytes]:
    """Return the .pyc files of `sources`, by path. Tracebacks show the paths in `sources`."""
    # Marshalled code depends on which strings the process has interned, so a new process is used.
    command = [sys.executable, "-I", "-S", "-W", "ignore", __file__, str(optimization_level)]
    output = subprocess.check_output(command, input=marshal.dumps(sources, 2))
    return dict(marshal.loads(output))


def _compile_standard_input(optimization_level: int) -> None:
    header, files = importlib.util.MAGIC_NUMBER + _HEADER_PADDING, {}
    for path, source in sorted(marshal.loads(sys.stdin.buffer.read()).items()):
        code = compile(source, path, "exec", dont_inherit=True, optimize=optimization_level)
        files[f"{path}c"] = header + marshal.dumps(code)
    sys.stdout.buffer.write(marshal.dumps(files))


if __name__ == "__main__":
    _compile_standard_input(int(sys.argv[1]))
