"""The addresses and limits of a multi-user server, which `--host` selects."""

import errno
import socket
from dataclasses import replace

import ifaddr

from explorer.runtime.config import ServerConfig
from reverie import ReverieError

ALL_INTERFACES = "0.0.0.0"
# Lower than the single-user limits, so that a whole class fits in a laptop's memory.
MAX_UPLOAD_MB = 5
MAX_SESSION_TOKENS = 1_200_000
_MAX_TOTAL_TOKENS = 3 * MAX_SESSION_TOKENS


class SharedServer:
    """Derives the configuration of a server that listens on `address` and `port`."""

    def __init__(self, address: str, port: int) -> None:
        self._address, self._port = address, port
        self._interface_addresses = [
            entry.ip
            for adapter in ifaddr.get_adapters()
            for entry in adapter.ips
            if isinstance(entry.ip, str)  # An IPv6 address is a tuple.
        ]
        self._listen_addresses = (
            self._interface_addresses if address == ALL_INTERFACES else [address]
        )
        self._public_urls = [
            f"http://{host}:{port}"
            for host in self._listen_addresses
            if not host.startswith(("127.", "localhost"))
        ]

    def check_can_listen(self) -> None:
        """Raise ReverieError if the address and port cannot be bound."""
        try:
            socket.create_server((self._address, self._port)).close()
        except OSError as error:
            is_in_use = error.errno == errno.EADDRINUSE
            advice = "Choose another --port." if is_in_use else "Check --address."
            raise ReverieError(
                f"Cannot listen on {self._address}, port {self._port}. {advice}"
            ) from None

    def apply_limits(self, config: ServerConfig) -> ServerConfig:
        """Return `config` with the public URL and the token limits of a shared server.

        The limits grow to fit `config.initial_run`, up to `config.max_tokens`.
        """
        initial_tokens = config.initial_run.run.steps if config.initial_run else 0
        return replace(
            config,
            max_tokens=min(max(MAX_SESSION_TOKENS, initial_tokens), config.max_tokens),
            max_shared_tokens=initial_tokens + _MAX_TOTAL_TOKENS,
            public_url=self._public_urls[0] if self._public_urls else "",
        )

    def format_announcement(self, config: ServerConfig) -> str:
        """Return the message that states who can reach a server with `config`, and at which URL."""
        warning = (
            "Serving a room. Anyone who can reach this computer can use the app, "
            "with no password and no encryption."
        )
        if config.initial_run:
            warning += " That includes the run that you opened."
        limits = (
            f"Each visitor has their own run, of up to {MAX_SESSION_TOKENS:,} tokens, "
            f"and may upload {MAX_UPLOAD_MB} MB."
        )
        url_lines = [f"  Give the class: {url}" for url in self._public_urls]
        if not url_lines:
            url_lines = ["  Only this computer can reach it, because it listens on no network."]
        return "\n".join([warning, limits, *url_lines, "Press Ctrl+C to stop."])

    def build_streamlit_flags(self) -> list[str]:
        """Return the flags of `streamlit run` for this server."""
        hostname = socket.gethostname()
        addresses = [*self._interface_addresses, *self._listen_addresses]
        allowed_hosts = dict.fromkeys(["localhost", *addresses, hostname, f"{hostname}.local"])
        return [
            f"--server.address={self._address}",
            f"--server.port={self._port}",
            f"--server.maxUploadSize={MAX_UPLOAD_MB}",
            *(f"--server.allowedHosts={host}" for host in allowed_hosts),
        ]
