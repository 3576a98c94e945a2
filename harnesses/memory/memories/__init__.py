"""The bundled memories, one file each. `--memory` copies the chosen file into the harness and leaves the rest out."""
