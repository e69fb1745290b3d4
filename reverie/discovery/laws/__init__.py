"""One module for each law that discovery can fit."""
