"""The whole system on a rendered shunting move: `python -m controller.demo FOLDER`."""
