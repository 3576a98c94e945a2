"""A run as one zip file that holds none of the dataset, and the three levels of checking it."""
