"""The offline cross-check: a second opinion on each answer, with no model. It is never the official score."""
