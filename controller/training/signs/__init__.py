"""Generating data for the sign detector, training it and exporting it."""
