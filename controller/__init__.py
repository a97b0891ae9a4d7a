"""All that is untrusted: networks, data tools and the `railcert` command."""

import importlib
from typing import TYPE_CHECKING

__all__ = ["Sign", "build_certificate"]

if TYPE_CHECKING:
    from controller.certificate import Sign, build_certificate
else:

    def __getattr__(name: str) -> object:
        """Loaded on use, so that `railcert --version` need not wait for numpy and OpenCV."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("controller.certificate"), name)
