"""The cell types. Each declares what it matches; `Population` allocates, learns and votes."""
