"""Where in a picture a model sees a defect, by Captum's Grad-CAM and LIME."""

import cv2
import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import LayerGradCam, Lime
from numpy.typing import NDArray
from torch import Tensor

from controller.common.images import Pixels
from controller.faults.network import BATCH, Network, in_batches

Heat = NDArray[np.float32]
LIME_ROWS, LIME_COLUMNS = 6, 8
LIME_SAMPLES, LIME_HIDDEN_SHARE, LIME_SHOWN = 160, 0.25, 4


def grad_cam(network: Network, picture: Tensor) -> Heat:
    method = LayerGradCam(lambda pictures: network(pictures).mean(1), network.extractor.feature_map)
    heat = method.attribute(picture[None].float(), relu_attributions=True)
    return np.asarray(heat.detach()[0, 0])


def lime(network: Network, picture: Tensor) -> Heat:
    """For each cell of a grid, how much the logit of a defect falls when the cell is hidden."""

    def logit(pictures: Tensor) -> Tensor:
        logits = in_batches(network.head, network.features(pictures.byte()))
        return torch.stack(list(logits)).float().mean(1)

    height, width = picture.shape[:2]
    rows = torch.arange(height) * LIME_ROWS // height
    cells = rows[:, None] * LIME_COLUMNS + torch.arange(width) * LIME_COLUMNS // width
    random = torch.Generator().manual_seed(0)
    method = Lime(
        logit,
        SkLearnRidge(alpha=1.0),
        similarity_func=lambda _picture, _sample, shown, **_: float(shown.float().mean()),
        perturb_func=lambda _picture, **_: (
            torch.rand(1, LIME_ROWS * LIME_COLUMNS, generator=random) > LIME_HIDDEN_SHARE
        ).long(),
    )
    pixels = picture[None].float()
    weights = method.attribute(
        pixels,
        baselines=pixels.mean((1, 2), keepdim=True).expand_as(pixels),
        feature_mask=cells[None, :, :, None],
        n_samples=LIME_SAMPLES,
        perturbations_per_eval=BATCH,
        return_input_shape=False,
    )
    return np.asarray(weights).reshape(LIME_ROWS, LIME_COLUMNS)


def draw_grad_cam(bgr: Pixels, heat: Heat) -> Pixels:
    scaled = cv2.resize(heat / max(heat.max(), 1e-12), bgr.shape[1::-1])
    colours = cv2.applyColorMap((255 * scaled).astype(np.uint8), cv2.COLORMAP_TURBO)
    opacity = np.minimum(scaled, np.float32(0.55))
    return np.asarray(cv2.blendLinear(colours, bgr, opacity, 1 - opacity))


def draw_lime(bgr: Pixels, weights: Heat) -> Pixels:
    """The strongest cells for a defect, outlined in yellow as in the paper; the rest dimmed."""
    strongest = (weights >= np.sort(weights, None)[-LIME_SHOWN]) & (weights > 0)
    mask = cv2.resize(strongest.view(np.uint8), bgr.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    outlines = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    dimmed = np.where(mask[..., None], bgr, bgr // 2)
    return np.asarray(cv2.drawContours(dimmed, outlines, -1, (0, 255, 255), 2))
