"""The entry point of `python -m explorer`, which is the same as the `reverie` command."""

from explorer.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
