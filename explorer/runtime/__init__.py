"""What all sessions of a host share: configuration, trained models, scheduling and workers."""
