"""Places to run one command of a harness. `protocol` says what they all do."""
