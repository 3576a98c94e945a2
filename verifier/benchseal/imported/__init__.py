"""Read answers and other tools' result files, align them with the dataset, and audit what they claim."""
