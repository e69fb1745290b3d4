"""The baseline for clicks: a Streamlit page that only shows the state of a toggle."""

import streamlit as st

if __name__ == "__main__":
    st.text(f"The toggle is {st.toggle('Symmetric binding')}")
