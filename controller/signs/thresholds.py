"""The detector's least scores, apart from it so that `--help` need not load ONNX Runtime."""

THRESHOLD = 0.25  # Ultralytics' default
SHIPPED_THRESHOLD = 0.5  # chosen on the validation split; see the model card
