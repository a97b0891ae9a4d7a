"""The whole system on a rendered ride: `python -m controller.demo FOLDER`."""
