"""The YOLO format: label files, and the data.yaml that names their classes."""
