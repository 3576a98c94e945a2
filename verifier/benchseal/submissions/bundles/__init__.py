"""A run as one zip file, which holds none of the dataset."""
