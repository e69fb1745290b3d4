"""The module that `streamlit run` serves. Streamlit finds `app` by reading this source."""

import streamlit as st

from explorer.hosts.streamlit.app import main
from explorer.hosts.streamlit.routes import build_routes, open_browser_on_startup

app = st.App(main, routes=build_routes(), lifespan=open_browser_on_startup)
