"""Widgets and state that pages share: the only folder that imports Streamlit."""
