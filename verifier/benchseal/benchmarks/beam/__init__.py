"""BEAM (Tavakoli et al. 2025): one very long chat, ten abilities, and a rubric for each question."""
