"""Frames through the networks to the monitor."""
