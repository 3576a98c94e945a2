"""`run --config`: many experiments from one file, each an ordinary run, and a rollup of them all."""
