"""The anywidget, which carries the messages of its views.

Every message has a `view`, which is the id of one view, and a `type`. A view sends "message", with
the `text` for `WidgetViews`; "asset", with a `name` for `build_asset`; or "close". The first two
get one "reply", which holds the `text` or one buffer, or else a "failure" with its cause as `text`.

When the model changes, each view gets an "update", with the `text` of a reply. The view does not
request it, because a kernel that is running a cell handles no request. For the same reason, from
the first display until the first "message", the widget's state holds a preview for a view to paint.
"""

from collections.abc import Mapping, Sequence
from typing import Any, override

from anywidget import AnyWidget
from traitlets import Bytes, Dict, Int

from explorer.frontend.assets import build_script
from explorer.hosts.shell.host import report_error
from explorer.hosts.widget.assets import build_asset
from explorer.hosts.widget.change_notifier import ChangeNotifier
from explorer.hosts.widget.views import WidgetViews
from reverie.data import Run


class ExplorerWidget(AnyWidget):
    """The explorer in a notebook cell. `create_widget` returns one.

    If it is displayed more than once, `run`, `step` and `window` are those of the view that the
    user last changed. They are not traits, so no edit makes a reactive notebook run cells again.
    """

    _height = Int(None, allow_none=True).tag(sync=True)
    _preview_document = Bytes().tag(sync=True)
    _preview_replies = Dict().tag(sync=True)

    def __init__(self, views: WidgetViews, height: int | None) -> None:
        self._esm = build_script("widget")
        self._views = views
        self._has_connected = False
        self._notifier = ChangeNotifier(views.model, self._send_updates)
        super().__init__(_height=height)
        self.on_msg(self._handle_message)

    @property
    def run(self) -> Run:
        """The run on screen: the model's latest state, with the edits made in the widget."""
        return self._views.get_active_session().run

    @property
    def step(self) -> int:
        """The number of tokens taught at the position on screen."""
        return self._views.get_active_session().step

    @property
    def window(self) -> str:
        """The text in the token window."""
        return self._views.get_active_session().state.window

    @override
    def close(self) -> None:
        """Remove the views, and stop following the model."""
        self._notifier.stop()
        super().close()

    @override
    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]] | None:
        with self._views.lock:
            if not self._has_connected:
                self._notifier.start()
                self._preview_document = build_asset("frame.html")
                self._preview_replies = self._views.render_preview()
        return super()._repr_mimebundle_(**kwargs)

    def _send_updates(self) -> None:
        with self._views.lock:
            if self._preview_replies:
                self._preview_replies = self._views.render_preview()
            for view_id, text in self._views.refresh_all().items():
                self.send({"type": "update", "view": view_id, "text": text})

    def _handle_message(
        self, widget: AnyWidget, content: Mapping[str, Any], buffers: Sequence[bytes]
    ) -> None:
        view_id = content["view"]
        reply = {"type": "reply", "view": view_id}
        try:
            match content["type"]:
                case "asset":
                    self.send(reply, [build_asset(content["name"])])
                case "close":
                    self._views.close_view(view_id)
                case _:
                    self._notifier.start()
                    with self._views.lock:
                        text = self._views.handle_message(view_id, content["text"])
                        self.send(reply | {"text": text})
                        self._has_connected = True
                        self._preview_document, self._preview_replies = b"", {}
        except Exception as error:
            # Otherwise the view would wait for ever, with the cause in a log that few users open.
            self.send(reply | {"type": "failure", "text": report_error(error)})
