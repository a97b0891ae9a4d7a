"""ONNX models, run on the processor by ONNX Runtime."""

from collections.abc import Sequence
from pathlib import Path

import onnxruntime

FATAL_ONLY = 4  # every other error is raised too, and reported by whoever catches it


def open_session(
    model: Path | bytes, threads: int, disabled_optimisers: Sequence[str] = ()
) -> onnxruntime.InferenceSession:
    """With `threads=0` a run gets all cores. Its errors share no base but Exception."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = FATAL_ONLY
    # Threads that spin between runs would take the cores from the next network and the monitor.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(
        model, options, ["CPUExecutionProvider"], disabled_optimizers=list(disabled_optimisers)
    )
