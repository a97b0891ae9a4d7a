"""Starts the `railcert` command, or says which extra it lacks."""

import sys


def main() -> None:
    try:
        from controller.cli import railcert

        railcert()
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        extras = dict.fromkeys(("onnx", "torch", "torchvision", "ultralytics"), "train")
        extra = (extras | {"transformers": "clip"}).get(package, "controller")
        print(
            f'Error: {package} is not installed. In the checkout, run: pip install ".[{extra}]"',
            file=sys.stderr,
        )
        sys.exit(2)
