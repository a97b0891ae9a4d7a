"""Gradient descent, augmentation and SMOTE. Each sees only the rows that it is given."""

from collections.abc import Iterator

import cv2
import numpy as np
import torch
from imblearn.over_sampling import SMOTE
from torch import Tensor, nn
from torch.nn import functional

from controller.common.images import Pixels
from controller.faults.network import as_planes, fast_arithmetic
from controller.faults.patch_head import PatchHead
from controller.faults.recipes import Recipe

SMOTE_NEIGHBOURS = 5
CROP_PX, CROPS = 64, 8


def augment(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """The paper's rotation, flips and brightness, and a slight zoom."""
    height, width = rgb.shape[:2]
    centre = tuple(random.uniform(0.35, 0.65, 2) * (width, height))
    turn = cv2.getRotationMatrix2D(centre, random.uniform(-12, 12), random.uniform(1, 1.3))
    turned = cv2.warpAffine(rgb, turn, (width, height), borderMode=cv2.BORDER_REFLECT)
    flipped = np.flip(turned, tuple(np.flatnonzero(random.random(2) < (0.2, 0.6))))
    gains = random.uniform(0.7, 1.2) * random.uniform(0.9, 1.1, 3)
    return np.asarray(cv2.transform(flipped, np.diag(gains)))


def oversample(inputs: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
    """SMOTE on what the trained layers take in: pixels, as in the paper, or frozen features."""
    rarer = int(labels.long().bincount().min())
    if rarer == 1:  # nothing to mix it with
        return inputs, labels
    smote = SMOTE(k_neighbors=min(SMOTE_NEIGHBOURS, rarer - 1), random_state=0)
    flat, more = smote.fit_resample(inputs.flatten(1).float().numpy(), labels.numpy())
    resampled = torch.from_numpy(flat).to(inputs.dtype).reshape(-1, *inputs.shape[1:])
    return resampled, torch.from_numpy(more)


def fit_autoencoder(autoencoder: nn.Module, pictures: list[Tensor], steps: int) -> None:
    """To reproduce its input (section 3.1.1). It is convolutional, so crops will do."""
    optimiser, schedule = _adamax(autoencoder, 5e-3, steps)
    autoencoder.train()
    for _ in range(steps):
        chosen = torch.randint(len(pictures), (CROPS,))
        crops = as_planes(torch.stack([_crop(pictures[number]) for number in chosen]))
        with fast_arithmetic():
            likeness = autoencoder(crops)
        _step(functional.mse_loss(likeness, crops.mean(1, keepdim=True)), optimiser, schedule)
    autoencoder.eval()


def fit(
    layers: nn.Module, inputs: Tensor, labels: Tensor, rows: Tensor, recipe: Recipe
) -> Iterator[tuple[float, float]]:
    """Trains on those rows. Yields each epoch's accuracy and loss, with the layers ready to use."""
    if recipe.smote:
        inputs, labels = oversample(inputs[rows], labels[rows])
        rows = torch.arange(len(inputs))
    if isinstance(layers, PatchHead):
        layers.whiten(inputs, rows)
    class_weights = len(rows) / 2 / labels[rows].long().bincount()
    batches = max(1, len(rows) // recipe.batch)
    optimiser, schedule = _adamax(layers, recipe.learning_rate, recipe.epochs * batches)
    random = np.random.default_rng(torch.initial_seed())
    for _ in range(recipe.epochs):
        layers.train()
        order, outputs = rows[torch.randperm(len(rows))], []
        for chosen in order.tensor_split(batches):
            batch, truth = inputs[chosen], labels[chosen, None]
            if recipe.fine_tune:
                batch = torch.from_numpy(np.stack([augment(x.numpy(), random) for x in batch]))
            with fast_arithmetic():
                logits = layers(batch).float()
            loss = functional.binary_cross_entropy_with_logits(
                logits, truth.float().expand_as(logits), class_weights[truth.long()]
            )
            _step(loss, optimiser, schedule)
            outputs.append(logits.detach())
        layers.eval()
        yield accuracy_and_loss(torch.cat(outputs), labels[order])


def accuracy_and_loss(logits: Tensor, labels: Tensor) -> tuple[float, float]:
    mean = logits.float().mean(1)
    loss = functional.binary_cross_entropy_with_logits(mean, labels.float())
    return float(((mean >= 0) == labels).float().mean()), float(loss)


def _crop(picture: Tensor) -> Tensor:
    top, left = (int(torch.randint(max(1, side - CROP_PX), ())) for side in picture.shape[:2])
    return picture[top : top + CROP_PX, left : left + CROP_PX]


def _adamax(
    layers: nn.Module, rate: float, steps: int
) -> tuple[torch.optim.Optimizer, torch.optim.lr_scheduler.LRScheduler]:
    optimiser = torch.optim.Adamax(layers.parameters(), rate, foreach=True)
    return optimiser, torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)


def _step(
    loss: Tensor, optimiser: torch.optim.Optimizer, schedule: torch.optim.lr_scheduler.LRScheduler
) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()
    schedule.step()
