"""Starts the `railcert` command, or says which extra it lacks."""

import sys
import traceback
from importlib.metadata import version

from controller.common.errors import ExitStatus

# The commands that need more than the extra `controller`.
EXTRAS = {"faults": "faults", "labels": "clip", "signs": "train", "track": "train"}


def main() -> None:
    if sys.argv[1:2] == ["--version"]:  # before click, which only the extra brings
        print(f"railcert {version('railcert')}")
        return
    extra = "controller"
    try:
        from controller.cli import railcert

        extra = next((EXTRAS[word] for word in sys.argv[1:2] if word in EXTRAS), extra)
        railcert()
    except ModuleNotFoundError as error:
        advice = f'In the checkout, run: pip install ".[{extra}]"'
        print(f"Error: {error.name} is not installed. {advice}", file=sys.stderr)
        sys.exit(ExitStatus.COULD_NOT_RUN)
    except Exception:
        # Python's own status, 1, would read as a rejection.
        traceback.print_exc()
        sys.exit(ExitStatus.COULD_NOT_RUN)
