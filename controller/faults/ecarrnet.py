"""The parts of ECARRNet before and after its InceptionResNetV2 (Eunus et al., Table 2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

DROPOUT, NOISE, DENSE_UNITS = 0.2, 0.1, 100
TIME_STEPS = 8  # the paper does not say; with one, an LSTM would have nothing to remember


class Autoencoder(nn.Module):
    """From a colour picture to its grey likeness, both from 0 to 1."""

    def __init__(self, wide: int) -> None:
        super().__init__()
        narrow = wide // 2
        self.layers = nn.Sequential(
            *_convolution(3, wide, 6),
            nn.MaxPool2d(2),
            *_convolution(wide, narrow, 4),
            nn.MaxPool2d(2),
            *_convolution(narrow, narrow, 4),
            nn.MaxPool2d(2),
            nn.Dropout(DROPOUT / 4),
            *_convolution(narrow, narrow, 6),
            nn.Upsample(scale_factor=2),
            *_convolution(narrow, wide, 6),
            nn.Upsample(scale_factor=2),
            *_convolution(wide, 1, 6)[:2],
            nn.Sigmoid(),
        )
        _initialise(self.layers[:-3])

    def forward(self, pictures: Tensor) -> Tensor:
        # Table 2 halves the size three times and doubles it twice; the text keeps the size.
        likeness = self.layers(pictures).float()
        return functional.interpolate(likeness, pictures.shape[2:], mode="bilinear")


class RecurrentHead(nn.Module):
    def __init__(self, features: int, units: int) -> None:
        super().__init__()
        self.normalise = nn.BatchNorm1d(features)
        self.lstm = nn.LSTM(features // TIME_STEPS, units, batch_first=True, bidirectional=True)
        self.dense = nn.Sequential(
            *_dense(2 * units), *_dense(DENSE_UNITS), nn.Linear(DENSE_UNITS, 1)
        )
        _initialise(self.dense[:-1])

    def forward(self, pooled: Tensor) -> Tensor:
        sequence = self.normalise(pooled.float()).unflatten(1, (TIME_STEPS, -1))
        _, (last_states, _) = self.lstm(sequence)
        state = last_states.transpose(0, 1).flatten(1)
        if self.training:
            state = state + NOISE * torch.randn_like(state)
        logits: Tensor = self.dense(state)
        return logits


def _convolution(inputs: int, outputs: int, kernel: int) -> list[nn.Module]:
    before, after = (kernel - 1) // 2, kernel // 2
    padding = nn.ZeroPad2d((before, after, before, after))
    return [padding, nn.Conv2d(inputs, outputs, kernel), nn.ReLU(), nn.BatchNorm2d(outputs)]


def _dense(inputs: int) -> list[nn.Module]:
    linear = nn.Linear(inputs, DENSE_UNITS)
    return [linear, nn.ReLU(), nn.BatchNorm1d(DENSE_UNITS), nn.Dropout(DROPOUT)]


def _initialise(layers: nn.Module) -> None:
    for layer in layers.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            nn.init.kaiming_normal_(layer.weight)
