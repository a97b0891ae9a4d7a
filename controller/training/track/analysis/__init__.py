"""The track paper's calibration and evaluation."""
