"""Widgets when responses are delayed, so that requests cross them."""

from contextlib import contextmanager

from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.harness import IDLE_PLAYER, select_option, submit_text
from tests.browser.helpers import (
    click_button,
    get_answer,
    get_region,
    get_window_input,
    toggle_symmetry,
    wait_until,
)

IDLE = "[data-test-script-state=notRunning]"


class DelayedSocket:
    def __init__(self, page):
        self.page, self.buffered = page, None
        page.route_web_socket("**/_stcore/stream", self._connect)
        page.reload()
        page.wait_for_selector(IDLE_PLAYER)

    def _connect(self, socket):
        self.socket = socket
        socket.connect_to_server().on_message(
            lambda message: (
                socket.send(message) if self.buffered is None else self.buffered.append(message)
            )
        )

    def wait_for_runs(self, count):
        def count_finished_runs():
            messages = map(ForwardMsg.FromString, self.buffered)
            statuses = (m.script_finished for m in messages if m.HasField("script_finished"))
            return sum(status != ForwardMsg.FINISHED_EARLY_FOR_RERUN for status in statuses)

        wait_until(self.page, lambda: count_finished_runs() >= count)

    @contextmanager
    def delay_responses(self, deliver=lambda message: True):
        self.page.wait_for_selector(IDLE_PLAYER)
        self.page.wait_for_selector(IDLE)
        self.buffered = []
        yield
        buffered, self.buffered = self.buffered, None
        for message in filter(deliver, buffered):
            self.socket.send(message)


def test_undo_with_crossing_keystroke_stays_undone(page):
    connection = DelayedSocket(page)
    toggle_symmetry(page)
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    with connection.delay_responses():
        click_button(page, "Undo")
        connection.wait_for_runs(1)
        get_window_input(page).fill("3 + 1 =")
        expect(get_region(page, "match")).to_contain_text("3")
    expect(page.get_by_role("switch", name="Symmetric binding")).not_to_be_checked()
    expect(get_answer(page)).to_contain_text("guessed")
    page.wait_for_selector(IDLE_PLAYER)
    click_button(page, "Redo")
    expect(get_answer(page)).to_contain_text("4 mirrored")


def test_sidebar_first_drawn_in_second_script_run_shows_run(open_page):
    page = open_page("lessons?lesson=bug-vote")
    connection, dropped_ids = DelayedSocket(page), set()
    with connection.delay_responses(deliver=lambda message: id(message) not in dropped_ids):
        for runs in (1, 2):
            page.get_by_role("link", name="Debugger").click()
            connection.wait_for_runs(runs)
            if runs == 1:
                dropped_ids.update(map(id, connection.buffered))
    expect(page.get_by_role("switch", name="Symmetric binding")).to_be_checked()
    expect(page.get_by_role("combobox", name="Fact set")).to_have_value("Multiplication, 0 to 5")
    page.get_by_role("button", name="Raise the slot fraction").click()
    expect(get_answer(page)).to_contain_text("mirrored")


def test_removed_widget_with_stale_value_changes_nothing(page):
    connection = DelayedSocket(page)
    select_option(page, "Fact set", "Clock addition")
    expect(page.get_by_label("Clock size")).to_be_visible()
    with connection.delay_responses():
        select_option(page, "Fact set", "Subtraction")
        connection.wait_for_runs(1)
        click_button(page, "Glossary")
        connection.wait_for_runs(2)
    page.get_by_role("dialog").get_by_role("button", name="Close").click()
    expect(page.get_by_label("Clock size")).to_be_hidden()
    page.wait_for_selector(IDLE_PLAYER)
    get_window_input(page).fill("1 - 3 =")
    expect(get_answer(page)).to_contain_text("-2 recalled")


def test_toggle_and_keystroke_are_painted_without_a_script_run(page):
    connection = DelayedSocket(page)
    toggle_symmetry(page)
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    with connection.delay_responses():
        toggle_symmetry(page)
        expect(page.get_by_text("and (2, 1) have separate rows.")).to_be_visible()
        get_window_input(page).fill("1 + 3 =")
        expect(get_answer(page)).to_contain_text("4 recalled")
        assert connection.buffered == []


def test_toggle_after_rejected_template_clears_the_error(page):
    submit_text(page, "Template", "")
    expect(page.get_by_role("alert")).to_contain_text("Keep one template")
    toggle_symmetry(page)
    expect(get_answer(page)).to_contain_text("mirrored")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_player_after_lost_script_response_recovers_the_current_frame(page):
    connection = DelayedSocket(page)
    with connection.delay_responses(deliver=lambda message: False):
        submit_text(page, "Teach a fact", "2 + 1 = 3")
        connection.wait_for_runs(1)
    page.get_by_role("slider", name="Slot fraction").press("ArrowRight")
    expect(get_answer(page)).to_contain_text("3 recalled")


def test_player_after_failed_request_repeats_it(page):
    page.route("**/player/*", lambda route: route.fulfill(body="not JSON"), times=1)
    get_window_input(page).fill("1 + 3 =")
    expect(get_answer(page)).to_contain_text("4 recalled")


def test_slow_request_shows_progress_bar_until_answered(page):
    held_routes = []
    page.route("**/player/*", lambda route: held_routes.append(route), times=1)
    toggle_symmetry(page)
    expect(page.locator("body")).to_have_attribute("data-waiting", "")
    held_routes[0].continue_()
    expect(get_answer(page)).to_contain_text("mirrored")
    expect(page.locator("body")).not_to_have_attribute("data-waiting", "")
