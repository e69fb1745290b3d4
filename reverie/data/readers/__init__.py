"""File readers: bytes to text, text to lines or rows, and those to facts.

`dispatch` is the entry point. Third-party parsers are imported only when a file needs them.
"""
