"""Make a dataset from a user's own chat logs."""
