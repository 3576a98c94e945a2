"""The client of an MCP memory server. `--memory FILE.toml` copies this folder into the harness, beside that file."""
