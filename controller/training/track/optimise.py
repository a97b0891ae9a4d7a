"""The loss, and the step that follows from it."""

from typing import Any

import torch
from torch import Tensor, nn

from controller.training.track.recipe import Recipe

WARM_UP = 0.02  # shares of the run
COOL_DOWN = 0.7
ROW_SMOOTHING = 0.02  # share of the width


def loss(logits: Tensor, truth: Tensor, preset: str) -> Tensor:
    """The paper's cross-entropy. `small` adds the error in each row over the track's width there.

    That is the error in metres: far rows have few pixels, but they decide the certified range.
    """
    logits = nn.functional.interpolate(logits.float(), truth.shape[2:], mode="bilinear")
    entropy = nn.functional.binary_cross_entropy_with_logits(logits, truth)
    if preset == "paper":
        return entropy
    track = logits.sigmoid()
    wrong = (track + truth - 2 * track * truth).mean(dim=3)
    return 10 * entropy + (wrong / ((track + truth).mean(dim=3) + ROW_SMOOTHING)).mean()


class Optimiser:
    """Adam or SGD at a constant rate, as in the paper; or Muon, which needs far fewer steps."""

    def __init__(self, network: nn.Module, recipe: Recipe) -> None:
        self._recipe = recipe
        parameters, rate = list(network.parameters()), recipe.learning_rate
        self._matrices: dict[Tensor, Tensor] = {}
        self._parts: list[torch.optim.Optimizer]
        if recipe.optimiser == "adam":
            self._parts = [torch.optim.Adam(parameters, rate)]
        elif recipe.optimiser == "sgd":
            self._parts = [torch.optim.SGD(parameters, rate)]
        else:
            # Muon takes matrices only, so it gets views of the kernels that mix channels.
            kernels = [p for p in parameters if p.ndim == 4 and min(p.shape[:2]) > 3]
            self._matrices = {kernel: _as_matrix(kernel.detach()) for kernel in kernels}
            others = [p for p in parameters if p not in self._matrices]
            self._parts = [
                torch.optim.Muon(
                    list(self._matrices.values()), rate, 0.05, adjust_lr_fn="match_rms_adamw"
                ),
                torch.optim.Adam(others, rate, fused=True),
            ]

    def step(self, index: int) -> None:
        if self._matrices:
            done = (index + 0.5) / self._recipe.steps
            rate = self._recipe.learning_rate * min(done / WARM_UP, 1, (1 - done) / COOL_DOWN)
            for part in self._parts:
                part.param_groups[0]["lr"] = rate
        for kernel, matrix in self._matrices.items():
            assert kernel.grad is not None
            matrix.grad = _as_matrix(kernel.grad)
        for part in self._parts:
            part.step()

    def state_dict(self) -> list[dict[str, Any]]:
        return [part.state_dict() for part in self._parts]

    def load_state_dict(self, states: list[dict[str, Any]]) -> None:
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)


def _as_matrix(kernel: Tensor) -> Tensor:
    """Shares the memory of a kernel that is stored with its channels last."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)
