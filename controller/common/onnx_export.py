"""From a PyTorch module to an ONNX graph that can be given to others."""

import logging
import warnings

import onnx
import torch
from torch import Tensor, nn


def to_onnx(
    module: nn.Module, example: Tensor, input_name: str, output_name: str
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            module, (example,), input_names=[input_name], output_names=[output_name], verbose=False
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # stack traces, with the trainer's paths
    return model
