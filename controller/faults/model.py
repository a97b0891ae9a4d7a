"""A trained model, and its file: safetensors, which holds numbers and text and never code."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
import safetensors.torch
import torch
from torch import Tensor
from torch.nn import functional

from controller.common.errors import InputError
from controller.common.files import write_whole
from controller.faults.eight_bit import EightBit
from controller.faults.findings import HeldOut, Predictions
from controller.faults.network import Network, in_batches, probability
from controller.faults.recipes import Recipe

KEY = "railcert-faults"


class _Header(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    recipe: Recipe
    least_likeness: float
    held_out: list[HeldOut]


@dataclass(frozen=True)
class Model:
    recipe: Recipe
    network: Network
    known: Tensor  # a summary of each training picture
    least_likeness: float  # to one of those, below which a picture is unfamiliar

    def predict(self, pictures: Iterable[Tensor]) -> Predictions:
        return self.judge(self.network.features(pictures))

    def judge(self, features: Iterable[Tensor]) -> Predictions:
        results = [each.tolist() for each in in_batches(self._judge, features)]
        probabilities, likeness = np.array(results, np.float32).reshape(-1, 2).T
        return Predictions(probabilities, likeness >= self.least_likeness)

    def _judge(self, features: Tensor) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            likeness = (summaries(features) @ self.known.T).amax(1)
        return torch.stack([probability(self.network.head(features)), likeness], 1)


def summaries(features: Tensor) -> Tensor:
    """One unit vector a picture, so that a product is a likeness."""
    return functional.normalize((features[:, 0] if features.ndim == 3 else features).float())


def save_model(model: Model, held_out: list[HeldOut], path: Path) -> None:
    header = msgspec.json.encode(_Header(1, model.recipe, model.least_likeness, held_out))
    tensors = model.network.state_dict() | {"known": model.known}
    if eight_bit := model.network.eight_bit:
        tensors["eight_bit"] = torch.frombuffer(bytearray(eight_bit.graph), dtype=torch.uint8)
    contiguous = {name: tensor.contiguous() for name, tensor in tensors.items()}
    write_whole(path, safetensors.torch.save(contiguous, {KEY: header.decode()}))


def load_model(path: Path) -> tuple[Model, list[HeldOut]]:
    try:
        with safetensors.safe_open(path, "pt") as file:
            header = msgspec.json.decode((file.metadata() or {}).get(KEY, "{}"), type=_Header)
        tensors = safetensors.torch.load_file(path)
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise ValueError("some of its weights are not numbers")
        known = tensors.pop("known").float()
        network = Network(header.recipe, pretrained=False)
        if header.recipe.eight_bit:
            _add_eight_bit(network, tensors.pop("eight_bit"), header.recipe)
        network.load_state_dict(tensors)
        if known.shape[1:] != (network.extractor.backbone.num_features,) or not len(known):
            raise ValueError("its training pictures' summaries do not fit its network")
    except (safetensors.SafetensorError, ValueError, KeyError, RuntimeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: not a model from `railcert faults train`: {cause}") from error
    return Model(header.recipe, network, known, header.least_likeness), header.held_out


def _add_eight_bit(network: Network, graph: Tensor, recipe: Recipe) -> None:
    example = torch.zeros(*recipe.size[::-1], 3, dtype=torch.uint8)
    network.eight_bit = EightBit(graph.byte().numpy().tobytes(), example)
    if network.eight_bit.shape != next(iter(in_batches(network.extractor, [example]))).shape:
        raise ValueError("its 8-bit backbone does not fit its network")
