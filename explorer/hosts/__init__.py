"""The programs that display a session: the Streamlit app, the static site and the widget."""
