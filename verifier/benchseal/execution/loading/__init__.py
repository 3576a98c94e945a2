"""Read a harness, its settings and its memory into a `Harness`. None of their code runs here."""
