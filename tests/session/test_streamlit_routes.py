"""The player's route and its connection, driven without a server or a browser."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from types import SimpleNamespace

import pytest
from starlette.requests import Request

from explorer.hosts.streamlit import routes
from explorer.hosts.streamlit.connection import PlayerConnection, PlayerMessage
from explorer.runtime.runtime import Runtime
from explorer.session.startup import create_session


@pytest.fixture
def connection(monkeypatch):
    connection = PlayerConnection(create_session(Runtime(), {}))
    server = SimpleNamespace(connections={connection.session.id: connection})
    monkeypatch.setattr(routes.Server, "get_instance", lambda: server)
    return connection


def render_script_response(connection):
    return json.loads(connection.render_for_script(None, "", shows_error=False))


def post_body(session_id, body):
    async def receive():
        return {"type": "http.request", "body": body.encode()}

    [route] = [route for route in routes.build_routes() if route.path.startswith("/player/")]
    request = Request({"type": "http", "path_params": {"session_id": session_id}}, receive)
    # A browser test may have left Playwright's event loop running on this thread.
    with ThreadPoolExecutor(1) as executor:
        return executor.submit(asyncio.run, route.endpoint(request)).result()


def post_request(connection, **request):
    render_script_response(connection)
    request["state_update_id"] = connection.session.state_update.id
    return post_body(connection.session.id, json.dumps({"base_id": "", "request": request}))


def test_route_with_lone_surrogate_in_field_answers_the_request(connection):
    response = post_request(connection, id=7, fields={"window": "1 + \ud83d ="})
    assert response.status_code == HTTPStatus.OK
    [request] = json.loads(response.body)["response"]["header"]["request"]
    assert (request["id"], request["fields"]) == (7, {"window": "1 + \ud83d ="})


def test_route_with_frame_count_of_zero_returns_one_frame(connection):
    response = post_request(connection, frame_count=0)
    assert len(json.loads(response.body)["response"]["frames"]) == 1


@pytest.mark.parametrize(
    "body", ["", "{", "[]", '{"base_id": 1}', '{"base_id": "", "request": {"position": NaN}}']
)
def test_route_with_malformed_body_returns_bad_request(connection, body):
    assert post_body(connection.session.id, body).status_code == HTTPStatus.BAD_REQUEST


def test_route_with_unknown_session_returns_gone(connection):
    assert post_body("unknown", '{"base_id": ""}').status_code == HTTPStatus.GONE


def test_script_response_has_no_base_until_the_browser_posts(connection):
    render_script_response(connection)
    second = render_script_response(connection)
    assert second["base_id"] == ""
    assert second["header"]["session_id"] == [connection.session.id]
    reply = json.loads(connection.handle_message(PlayerMessage(second["id"])))["response"]
    assert reply["base_id"] == second["id"]
    assert render_script_response(connection)["base_id"] == reply["id"]
