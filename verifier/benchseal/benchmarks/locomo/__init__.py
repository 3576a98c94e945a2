"""LoCoMo (Maharana et al. 2024): two people talk over many sessions, and short answers are marked by F1."""
