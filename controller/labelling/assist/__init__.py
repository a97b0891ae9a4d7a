"""Proposals that spare the person labelling some of the work."""
