"""The rules for reading, asking and marking a dataset."""
