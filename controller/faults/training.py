"""Trains on some pictures and predicts the others.

Held-out pictures choose nothing: the last epoch counts, and their curve is only drawn.
"""

import copy
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from controller.common.errors import InputError
from controller.common.progress import progress
from controller.faults.dataset import DataSet, Flags, Indices
from controller.faults.eight_bit import quantise
from controller.faults.findings import HeldOut, Predictions
from controller.faults.fitting import accuracy_and_loss, augment, fit, fit_autoencoder
from controller.faults.model import Model, summaries
from controller.faults.network import Network, as_input, in_batches
from controller.faults.recipes import Recipe


class Epoch(NamedTuple):
    training_accuracy: float
    training_loss: float
    held_out_accuracy: float
    held_out_loss: float


class Validation(NamedTuple):
    folds: Indices
    predictions: Predictions  # each by the model that did not see its fold
    curves: list[list[Epoch]]

    def held_out(self, data: DataSet) -> list[HeldOut]:
        columns = data.defective, data.groups, self.folds, *self.predictions
        return list(map(HeldOut, *(column.tolist() for column in columns)))


class Trainer:
    """Row `copy * len(pictures) + picture` of its inputs is that copy of that picture."""

    def __init__(self, data: DataSet, recipe: Recipe, weights: Path | None, seed: int) -> None:
        self.data, self.recipe, self._seed = data, recipe, seed
        self.labels = torch.from_numpy(data.defective).repeat(recipe.copies)
        torch.manual_seed(seed)
        self._untrained = Network(recipe, weights or True)
        self._pictures = [as_input(each, recipe.size) for each in data.pictures]
        self._shared_inputs: Tensor | None = None
        try:
            list(in_batches(self._untrained, self._pictures[:1]))
        except RuntimeError as error:
            raise InputError(f"{recipe.backbone} cannot take the size {recipe.size}") from error
        if recipe.eight_bit:
            self._untrained.eight_bit = quantise(self._untrained.extractor, self._pictures[0])

    def cross_validate(self, folds: Indices) -> Validation:
        """A picture whose fold is negative takes no part."""
        predictions = Predictions(np.zeros(len(folds), np.float32), np.zeros(len(folds), bool))
        curves = []
        for fold in progress(np.unique(folds[folds >= 0]), "Folds", unit="fold"):
            held_out = folds == fold
            _, predicted, curve = self._train((folds >= 0) & ~held_out, held_out)
            predictions.probability[held_out], predictions.familiar[held_out] = predicted
            curves.append(curve)
        return Validation(folds, predictions, curves)

    def train_on_all(self) -> Model:
        everything = np.ones_like(self.data.defective)
        return self._train(everything, ~everything)[0]

    def _train(self, training: Flags, held_out: Flags) -> tuple[Model, Predictions, list[Epoch]]:
        network, inputs = self.prepare(training)
        rows = torch.from_numpy(np.flatnonzero(np.tile(training, self.recipe.copies)))
        unseen, curve = inputs[: len(held_out)][torch.from_numpy(held_out)], []
        layers = self.trained_layers(network)
        epochs = fit(layers, inputs, self.labels, rows, self.recipe)
        for scores in progress(epochs, "Epochs", unit="epoch", total=self.recipe.epochs):
            if not np.isfinite(scores).all():
                raise InputError("training diverged: the loss is not a number")
            if held_out.any():
                logits = torch.stack(list(in_batches(layers, unseen)))
                truth = torch.from_numpy(self.data.defective[held_out])
                curve.append(Epoch(*scores, *accuracy_and_loss(logits, truth)))
        features = inputs[: len(training)][torch.from_numpy(training)]
        if self.recipe.fine_tune:
            features = torch.stack(list(network.features(features)))
        known = summaries(features)
        least = _least_likeness(known, self.data.groups[training])
        model = Model(self.recipe, network, known, least)
        predict = model.predict if self.recipe.fine_tune else model.judge
        return model, predict(unseen), curve

    def prepare(self, training: Flags) -> tuple[Network, Tensor]:
        """A network that has seen no label, and what its trained layers take in, for all rows.

        Rows depend on one picture each, so without an autoencoder they serve every fold.
        """
        torch.manual_seed(self._seed)
        network = copy.deepcopy(self._untrained)
        if autoencoder := network.extractor.autoencoder:
            pictures = [self._pictures[number] for number in np.flatnonzero(training)]
            fit_autoencoder(autoencoder, pictures, self.recipe.autoencoder_steps)
        if self._shared_inputs is None or autoencoder:
            self._shared_inputs = self._inputs(network)
        return network, self._shared_inputs

    def trained_layers(self, network: Network) -> nn.Module:
        return network if self.recipe.fine_tune else network.head

    def _inputs(self, network: Network) -> Tensor:
        copies = progress(self.copies(), "Pictures", unit="picture", total=len(self.labels))
        rows = iter(
            copies if self.recipe.fine_tune else map(Tensor.bfloat16, network.features(copies))
        )
        first = next(rows)
        inputs = first.new_empty(len(self.labels), *first.shape)  # stacking would hold all twice
        for number, row in enumerate(chain([first], rows)):
            inputs[number] = row
        return inputs

    def copies(self) -> Iterator[Tensor]:
        yield from self._pictures
        random = np.random.default_rng(self._seed)
        for _ in range(1, self.recipe.copies):
            for picture in self.data.pictures:
                yield as_input(augment(picture, random), self.recipe.size)


def _least_likeness(known: Tensor, groups: Indices) -> float:
    """How like the other groups the oddest pictures are: one in a hundred lies below."""
    if len(set(groups)) == 1:
        groups = np.arange(len(groups))
    nearest = [
        (known[groups == group] @ known[groups != group].T).amax(1) for group in np.unique(groups)
    ]
    return float(torch.cat(nearest).quantile(0.01))
