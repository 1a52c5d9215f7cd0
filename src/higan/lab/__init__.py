"""Training, export and evaluation. Only this package imports PyTorch (the `lab` extra)."""
