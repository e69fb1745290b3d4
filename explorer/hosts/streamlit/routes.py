"""What the app adds to Streamlit's web server."""

import json
import threading
import webbrowser
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from posixpath import join

import msgspec
import streamlit as st
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from explorer.hosts.live.status import LivePoll, handle_poll
from explorer.hosts.streamlit.connection import PlayerConnection, PlayerMessage
from explorer.hosts.streamlit.server import Server

_WILDCARD_ADDRESSES = (None, "0.0.0.0", "::")


def build_routes() -> list[Route]:
    """Return the routes to which the player posts its messages, and its polls for updates."""
    endpoints = {
        "player": partial(_handle_post, PlayerMessage, PlayerConnection.handle_message),
        "live": partial(_handle_post, LivePoll, _handle_live_poll),
    }
    return [
        Route(join(_get_base_path(), name, "{session_id}"), endpoint, methods=["POST"])
        for name, endpoint in endpoints.items()
    ]


@asynccontextmanager
async def open_browser_on_startup(_app: object) -> AsyncGenerator[None]:
    """Open the app in a browser unless the server is headless, which `st.App` does not do."""
    if not st.get_option("server.headless"):
        address = st.get_option("server.address")
        host = "localhost" if address in _WILDCARD_ADDRESSES else address
        url = f"http://{host}:{st.get_option('server.port')}{_get_base_path()}"
        # A text-mode browser blocks until it exits.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield


def _get_base_path() -> str:
    return "/" + str(st.get_option("server.baseUrlPath")).strip("/")


def _handle_live_poll(connection: PlayerConnection, poll: LivePoll) -> str:
    feed = Server.get_instance().feed
    return msgspec.json.encode(feed and handle_poll(connection.session, feed, poll)).decode()


async def _handle_post[Message](
    message_type: type[Message],
    handle_message: Callable[[PlayerConnection, Message], str],
    request: Request,
) -> Response:
    # The id is the credential. It is random, and only Streamlit's own socket reveals it.
    connection = Server.get_instance().connections.get(request.path_params["session_id"])
    if connection is None:
        return Response(status_code=HTTPStatus.GONE)
    try:
        # `msgspec.json` rejects the lone surrogates that a text box can hold. NaN stays invalid.
        document = json.loads(await request.body(), parse_constant=str)
        message = msgspec.convert(document, message_type)
    except (ValueError, RecursionError) as error:
        return Response(str(error), HTTPStatus.BAD_REQUEST, media_type="text/plain")
    reply = await run_in_threadpool(handle_message, connection, message)
    return Response(reply, media_type="application/json")
