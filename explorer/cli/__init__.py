"""The `reverie` command. Only `serve` imports Streamlit, and only when the server starts.

Each subcommand is a module with `add_arguments(parser)` and `run_command(options)`, listed in
`main.SUBCOMMAND_MODULES`. The module's docstring is the description that `--help` prints.
"""
