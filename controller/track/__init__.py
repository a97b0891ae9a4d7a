"""The three track networks, for inference only."""
