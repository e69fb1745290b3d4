"""One module for each page: a layout, and a function that renders its regions."""
