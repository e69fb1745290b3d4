"""The sidebar that the pages share."""
