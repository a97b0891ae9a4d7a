"""Data for the networks, their training, and how well they do."""
