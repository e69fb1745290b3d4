"""The contract that every binding rule, cell type, law and learner must pass."""
