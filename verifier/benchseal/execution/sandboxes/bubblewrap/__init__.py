"""The sandbox for Linux."""
