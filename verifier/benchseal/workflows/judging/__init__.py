"""Have models judge answers, during a run or after it."""
