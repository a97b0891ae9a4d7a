"""What every other package may use: pictures, video, ONNX sessions, files, progress, pages."""
