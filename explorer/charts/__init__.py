"""Charts: Plotly figures as plain dictionaries, with their captions, legends and tables."""
