"""Weather, light and time of day, by asking a CLIP model which sentence fits the picture best."""

from typing import Any

import numpy as np
import torch
from transformers import CLIPModel, CLIPProcessor

from controller.common.errors import InputError
from controller.common.images import Pixels

# Each question's answers exclude each other. The answer "" sets no tag.
QUESTIONS = (
    (
        "weather",
        {
            "sunny": "in bright sunshine",
            "cloudy": "under an overcast sky",
            "unknown": "inside a tunnel",
        },
    ),
    ("weather", {"snow": "with snow on the ground", "": "with bare ground and grass"}),
    ("weather", {"rainy": "in the rain, with drops on the window", "": "in dry weather"}),
    ("weather", {"foggy": "in thick fog", "": "with a clear view"}),
    (
        "light",
        {"natural": "in daylight", "artificial": "lit by lamps", "unknown": "in total darkness"},
    ),
    ("light", {"uniform": "evenly lit", "hard shadows": "with hard shadows across the rails"}),
    (
        "time_of_day",
        {"day": "by day", "twilight": "at dusk", "night": "at night", "unknown": "inside a tunnel"},
    ),
)
SENTENCE = "a photo of a railway track {}"


class ClipTagger:
    def __init__(self, name: str) -> None:
        """`name` is a folder, or a model's name on the Hugging Face hub."""
        try:
            loaded: Any = CLIPModel.from_pretrained(name, output_loading_info=True)
            self._processor = CLIPProcessor.from_pretrained(name)
        except (OSError, ValueError, RuntimeError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name}: cannot be loaded as a CLIP model: {cause}") from error
        self._model, loading = loaded
        if loading["missing_keys"]:  # they would be filled with random numbers
            raise InputError(f"{name}: not a CLIP model: some of its weights are missing")
        self._sentences = [self._embed(list(answers.values())) for _, answers in QUESTIONS]

    @torch.inference_mode()
    def _embed(self, endings: list[str]) -> torch.Tensor:
        sentences = [SENTENCE.format(ending) for ending in endings]
        tokens = self._processor(text=sentences, padding=True, return_tensors="pt")
        features = self._model.text_projection(self._model.text_model(**tokens).pooler_output)
        return torch.nn.functional.normalize(features, dim=1)

    @torch.inference_mode()
    def tags(self, image: Pixels) -> list[tuple[str, tuple[str, ...], list[str]]]:
        """For each question: the group, the tags that it chooses among, and those it chose."""
        pixels = self._processor(images=np.ascontiguousarray(image[..., ::-1]), return_tensors="pt")
        seen = self._model.visual_projection(self._model.vision_model(**pixels).pooler_output)[0]
        found = []
        for (group, answers), sentences in zip(QUESTIONS, self._sentences, strict=True):
            best = list(answers)[int((sentences @ seen).argmax())]
            found.append((group, tuple(filter(None, answers)), [best] if best else []))
        return found
