"""Pack a run, and check a stranger's bundle at each of the three levels."""
