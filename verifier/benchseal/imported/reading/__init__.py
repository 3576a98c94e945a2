"""Turn a file of any shape into rows."""
