"""Other provers, for the benchmark of proofs. This package runs in their interpreter."""
