"""What the layers stand on, and a reader of the model may skip: tuned kernels and plumbing."""
