"""The `mobile-dynamics` command. Its modules import their work lazily, so `--help` is instant."""
