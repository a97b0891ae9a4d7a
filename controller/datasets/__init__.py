"""Labelled data on disk: Labels4Rails, YOLO, masks and splits."""
