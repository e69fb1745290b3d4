"""The static site: a session that runs in the browser, in a web worker under Pyodide."""
