"""The versions and hashes of the third-party files that the site bundles.

Each wheel's version equals the one in constraints.txt, which a test checks.
"""

from typing import NamedTuple

PYODIDE_VERSION = "314.0.8"
PYTHON_VERSION = "3.14"
BYTECODE_MAGIC_NUMBER = b"\x2b\x0e\r\n"
"""The value of `importlib.util.MAGIC_NUMBER` in that runtime."""
_WASM_PLATFORM = "pyemscripten_2026_0_wasm32"


class Distribution(NamedTuple):
    """One file in a package registry."""

    name: str
    version: str
    file_name: str
    sha256: str
    platform: str = _WASM_PLATFORM
    """The value of pip's --platform that selects the file."""


def _pin_wheel(
    name: str, version: str, sha256: str, compiled_for: str | None = None
) -> Distribution:
    tags = f"cp314-cp314-{compiled_for}" if compiled_for else "py3-none-any"
    file_name = f"{name.replace('-', '_')}-{version}-{tags}.whl"
    return Distribution(name, version, file_name, sha256, compiled_for or _WASM_PLATFORM)


RUNTIME = Distribution(
    "pyodide",
    PYODIDE_VERSION,
    f"pyodide-{PYODIDE_VERSION}.tgz",
    "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
)
WHEELS = (
    _pin_wheel(
        "numpy",
        "2.6.0",
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc",
        _WASM_PLATFORM,
    ),
    _pin_wheel(
        "msgspec",
        "0.23.0",
        "1836f50ad87e7c56600b648a1b75c3bbcce62835cb1f489435fc5fee8d068831",
        _WASM_PLATFORM,
    ),
    # MarkupSafe has no WebAssembly wheel, and runs without its extension. Any wheel has the Python
    # files, and unlike the source distribution, pip downloads it without running a build script.
    _pin_wheel(
        "markupsafe",
        "3.0.4",
        "c1bc67752d5f21013cfe430df4062441714eab79f65a6a05e01505957e9c35fe",
        "win_amd64",
    ),
    _pin_wheel(
        "cachetools", "8.0.5", "bfde872a3964b249d4d8ff61a426010e44b2fa95c1984685831f84ceb678dca6"
    ),
    _pin_wheel(
        "chardet", "7.9.0", "63cb7605417504dbe3bd9cf324234fbe488b743203c7c56c210d7680ab80b2c5"
    ),
    _pin_wheel(
        "markdown-it-py",
        "4.4.0",
        "54aabf22be5c222fb6267aa11bed4c616658c7cee1ba0dc9bd87a1e3258395ad",
    ),
    _pin_wheel(
        "mdurl", "0.1.2", "84008a41e51615a49fc9966191ff91509e3c40b939176e643fd50a5c2196b8f8"
    ),
    _pin_wheel(
        "platformdirs", "4.17.0", "5076f57a3d7c228da7342bcf867822a0b4efe72c33e38e619365db17399dc42a"
    ),
    _pin_wheel(
        "segno", "1.6.6", "28c7d081ed0cf935e0411293a465efd4d500704072cdb039778a2ab8736190c7"
    ),
)
