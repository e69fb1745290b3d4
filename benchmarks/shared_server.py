"""A load test of a shared server, by clients that speak the browser's protocols over loopback.

Each client acts about every five seconds, and five of them play. They are not browsers, because
thirty browsers would measure this machine's painting and not the server.
"""

import argparse
import asyncio
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from itertools import count
from random import Random
from statistics import quantiles
from typing import Any, NamedTuple

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.harness import (
    EXPLORER,
    Server,
    create_page,
    launch_chromium,
    serve,
)
from benchmarks.inputs import generate_sums
from benchmarks.results import measure_memory_mb
from reverie.data import FactSet, Run, Saved, generators, make_link
from reverie.experiments.tasks import TASKS

CLIENT_COUNT, PLAYER_COUNT = 30, 5

_UNIQUE_TOKEN = re.compile(r"mine\d+x")


class LoadTestResult(NamedTuple):
    latencies: list[float]
    errors: list[str]
    frames: int
    megabytes: list[float]
    """The server's memory, every five seconds."""


class Client:
    """A client with a unique fact. It checks that no response holds another client's."""

    def __init__(self, number: int, socket: ClientConnection, port: int) -> None:
        self.unique_token, self.socket, self.port = f"mine{number}x", socket, port
        facts = [*generators.generate_arithmetic("+", 6), ("9", "+", "9", "=", self.unique_token)]
        run = Run(FactSet.of("Own facts", facts), epochs=10)
        self.query = make_link(Saved(run, fields={"window": "9 + 9 ="})).partition("?")[2]
        self.message: dict[str, Any] = {}
        """The last message of the `ResponseEncoder`."""
        self.session_id, self.state_update_id, self.answered_id = "", "", 0
        self.symmetric, self.ids, self.errors = False, count(1), list[str]()

    async def run_script(self) -> None:
        """Run the whole Streamlit script."""
        message = BackMsg()
        message.rerun_script.query_string = self.query
        await self.socket.send(message.SerializeToString())
        while not _is_final_message(received := await self._receive()):
            element = received.delta.new_element
            if element.HasField("exception"):
                self.errors.append(element.exception.message)
            elif element.bidi_component.bytes:
                self._read_message(json.loads(element.bidi_component.bytes))

    async def toggle_symmetry(self) -> None:
        """Click the symmetry switch."""
        self.symmetric = not self.symmetric
        await self._post({"key": "symmetric", "value": self.symmetric})

    async def request_frames(self, is_whole: bool = False, **request: Any) -> None:
        """Send the player's `request`. `is_whole` asks for a response that is not a patch."""
        request |= {"id": next(self.ids), "state_update_id": self.state_update_id}
        await self._post({"request": request} | ({"base_id": ""} if is_whole else {}))
        if self.answered_id != request["id"]:
            self.errors.append("A request went unanswered.")

    async def _post(self, message: dict[str, Any]) -> None:
        def exchange() -> tuple[int, bytes]:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
                body = json.dumps({"base_id": self.message["id"]} | message)
                connection.request("POST", f"/player/{self.session_id}", body)
                response = connection.getresponse()
                return response.status, response.read()

        status, body = await asyncio.to_thread(exchange)
        if status != HTTPStatus.OK:
            self.errors.append(f"A request failed with status {status}.")
            return
        reply = json.loads(body)
        self._read_message(reply["response"])
        if reply["needs_rerun"]:
            await self.run_script()

    def _read_message(self, message: dict[str, Any]) -> None:
        self.message, header = message, message["header"]
        self.session_id = header.get("session_id", [self.session_id])[0]
        self.state_update_id = _read_id(header.get("state_update", {}), self.state_update_id)
        self.answered_id = _read_id(header.get("request", {}), self.answered_id)
        # A patch may hold part of a token, so only complete tokens are compared.
        if set(_UNIQUE_TOKEN.findall(json.dumps(message))) - {self.unique_token}:
            self.errors.append("A response held another client's fact.")

    async def _receive(self) -> ForwardMsg:
        data = await asyncio.wait_for(self.socket.recv(decode=False), 60)
        message: ForwardMsg = ForwardMsg.FromString(data)
        return message


def _is_final_message(message: ForwardMsg) -> bool:
    return (
        message.HasField("script_finished")
        and message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN
    )


def _read_id(patch: Any, previous: Any) -> Any:
    """Return the `id` of an object after `patch`, given that it was `previous`."""
    return patch[0]["id"] if isinstance(patch, list) else patch.get("id", [previous])[0]


async def _run_client(
    server: Server, number: int, is_playing: bool, deadline: float, result: LoadTestResult
) -> int:
    rng, frames = Random(number), 0
    await asyncio.sleep(rng.uniform(0, 5))
    async with connect(
        f"ws://127.0.0.1:{server.port}/_stcore/stream", max_size=None, proxy=None
    ) as socket:
        client, position = Client(number, socket, server.port), 0
        await client.run_script()
        next_click_time = time.monotonic() + rng.uniform(0, 5)
        while (now := time.monotonic()) < deadline:
            window = {"window": f"{rng.randrange(6)} + {rng.randrange(6)} ="}
            if now >= next_click_time:
                if rng.random() < 0.4:
                    await client.toggle_symmetry()
                else:
                    await client.request_frames(position=rng.randrange(370), fields=window)
                # From when it was due, since a player's click waits behind their own frames.
                result.latencies.append(time.monotonic() - next_click_time)
                next_click_time = now + rng.uniform(3, 7)
            elif is_playing:
                # As the browser does at 60 steps a second.
                await client.request_frames(
                    position=position,
                    first_position=position,
                    frame_count=36,
                    is_fast_playback=True,
                    text_interval=8,
                    fields=window,
                )
                received_count = len(client.message["frames"])
                frames, position = frames + received_count, (position + received_count) % 370
                await asyncio.sleep(
                    min(now + received_count / 60, next_click_time) - time.monotonic()
                )
            else:
                await asyncio.sleep(min(next_click_time, deadline) - now)
        await client.request_frames(position=370, fields={"window": "9 + 9 ="}, is_whole=True)
        [regions] = client.message["frames"][0]["regions"]
        if client.unique_token not in regions["answer"]:
            client.errors.append("A client lost their own fact.")
    result.errors.extend(client.errors)
    return frames


async def run_load_test(
    server: Server, seconds: float, clients: int = CLIENT_COUNT, players: int = PLAYER_COUNT
) -> LoadTestResult:
    result, deadline = LoadTestResult([], [], 0, []), time.monotonic() + seconds
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(clients))
    tasks = asyncio.gather(
        *(_run_client(server, n, n < players, deadline, result) for n in range(clients))
    )
    while not (await asyncio.wait([tasks], timeout=5))[0]:
        result.megabytes.append(measure_memory_mb(server.process.pid))
    return result._replace(frames=sum(tasks.result()))


def upload_and_sweep(server: Server) -> None:
    """In a real browser, upload the largest file that a shared server allows, and sweep it."""
    facts = "\n".join(generate_sums(235_000)).encode()
    with launch_chromium() as browser:
        page = create_page(browser)
        page.set_default_timeout(120_000)
        page.goto(server.url)
        page.locator("input[type=file]").set_input_files(
            {"name": "large.txt", "mimeType": "text/plain", "buffer": facts}
        )
        page.get_by_text("235,000 taught").wait_for()
        page.get_by_role("link", name="Experiments").click()
        page.get_by_role("button", name="Run this").nth(len(TASKS)).click()
        page.get_by_text("Done.").wait_for()


def _make_range_options(minimum: int, maximum: int) -> dict[str, Any]:
    return {
        "type": int,
        "choices": range(minimum, maximum + 1),
        "metavar": f"{minimum} to {maximum}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", default=60, **_make_range_options(15, 1800))
    parser.add_argument("--clients", default=CLIENT_COUNT, **_make_range_options(1, 60))
    parser.add_argument("--busy", action="store_true", help="one more uploads and sweeps")
    parser.add_argument("--leave", action="store_true", help="watch memory after they have left")
    options = parser.parse_args()
    players = min(PLAYER_COUNT, options.clients)
    with (
        serve((*EXPLORER, "--host", "--address=127.0.0.1")) as server,
        ThreadPoolExecutor() as executor,
    ):
        busy = executor.submit(upload_and_sweep, server) if options.busy else None
        latencies, errors, frames, memory = asyncio.run(
            run_load_test(server, options.seconds, options.clients, players)
        )
        if busy:
            busy.result()
        error_count = len(errors) + server.log.read_text().count("Traceback")
        quarters = [f"{memory[len(memory) * quarter // 4 - 1]:.0f}" for quarter in (1, 2, 3, 4)]
        print(
            f"{options.clients} clients for {options.seconds} s: {len(latencies)} "
            f"clicks, {error_count} errors {set(errors) or ''}\n"
            f"95% of clicks answered within {quantiles(latencies, n=20)[-1]:.2f} s; "
            f"{frames / options.seconds / players:.0f} frames a second for each player\n"
            f"memory after each quarter: {', '.join(quarters)} MB; peak {max(memory):.0f} MB"
        )
        for minute in range(1, 5) if options.leave else ():
            time.sleep(60)
            print(
                f"{minute} minutes after they left: {measure_memory_mb(server.process.pid):.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
