"""The pages that every host can show."""

from collections.abc import Mapping
from types import MappingProxyType

from explorer.pages.compare import COMPARE
from explorer.pages.debugger import DEBUGGER
from explorer.pages.discover import DISCOVER
from explorer.pages.lessons import LESSONS
from explorer.pages.playground import PLAYGROUND
from explorer.ui.page import PageDefinition

PAGES: Mapping[str, PageDefinition] = MappingProxyType(
    {page.name: page for page in (PLAYGROUND, DEBUGGER, COMPARE, DISCOVER, LESSONS)}
)
