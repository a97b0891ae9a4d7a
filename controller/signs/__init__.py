"""The sign detector, for inference only."""
