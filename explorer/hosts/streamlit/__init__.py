"""The main host: a Streamlit app. Its widgets build actions, and the player shows the pages."""
