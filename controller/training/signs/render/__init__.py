"""Drawn signs and look-alikes, pasted on cab frames."""
