"""A frozen backbone in 8 bits, run by ONNX Runtime, which is quick on any processor."""

import logging
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

import onnx
import torch
from torch import Tensor, nn

from controller.common.onnx_export import to_onnx
from controller.common.onnx_session import open_session
from controller.common.workers import map_in_order

_ATTRIBUTE = onnx.AttributeProto
PLAIN_ATTRIBUTES = frozenset(
    {_ATTRIBUTE.INT, _ATTRIBUTE.INTS, _ATTRIBUTE.FLOAT, _ATTRIBUTE.FLOATS, _ATTRIBUTE.STRING}
)


class EightBit:
    """Takes one picture at a time, so that its scales owe nothing to other pictures."""

    def __init__(self, graph: bytes, example: Tensor) -> None:
        """Raises ValueError unless the graph is plain arithmetic on such a picture."""
        self.graph = graph
        try:
            _require_plain(onnx.load_model_from_string(graph))
            # A picture to each core is quicker than sharing one, and that fusion is slower than
            # what it replaces.
            self._session = open_session(graph, 1, disabled_optimisers=["SkipLayerNormFusion"])
            self.shape = self._features(example).shape
        except Exception as error:  # those of ONNX Runtime and protobuf share no other base
            raise ValueError(f"its 8-bit backbone cannot be used: {error}") from error

    def __deepcopy__(self, _copies: object) -> Self:
        return self  # it never changes

    def features(self, pictures: Iterable[Tensor]) -> Iterator[Tensor]:
        return map_in_order(self._features, pictures)

    def _features(self, picture: Tensor) -> Tensor:
        return torch.from_numpy(self._session.run(None, {"picture": picture.numpy()[None]})[0][0])


def quantise(extractor: nn.Module, example: Tensor) -> EightBit:
    from onnxruntime.quantization import quantize_dynamic  # slow to import, and only for training

    exact = to_onnx(extractor, example[None], "picture", "features")
    # The quantiser transposes weights, and would find these shapes wrong.
    exact.graph.ClearField("value_info")
    logging.disable(logging.WARNING)  # it advises a simplification that the export has made
    try:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "backbone.onnx")
            # With 8-bit weights, sums overflow on CPUs that lack VNNI.
            quantize_dynamic(exact, path, ["MatMul"], per_channel=True, reduce_range=True)
            return EightBit(path.read_bytes(), example)
    finally:
        logging.disable(logging.NOTSET)


def _require_plain(model: onnx.ModelProto) -> None:
    """A model file may come from anyone: no loop, no branch and no reading of other files."""
    graph = model.graph
    attributes = {attribute.type for node in graph.node for attribute in node.attribute}
    if (
        model.functions
        or graph.sparse_initializer
        or attributes - PLAIN_ATTRIBUTES
        or any(node.domain for node in graph.node)
        or any(tensor.external_data for tensor in graph.initializer)
    ):
        raise ValueError("it holds more than arithmetic on its own weights")
