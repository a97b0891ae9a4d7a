"""Painted cab views with exact masks."""
