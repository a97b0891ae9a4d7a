"""Embeds the monitor in the program that holds the brake.

python examples/embed.py examples/train.toml SOCKET STATE_FILE
"""

import signal
import sys
import threading

from monitor import Action, Policy, Server, Service, monotonic_us


def set_speed_limit(kmh: int, reason: str) -> None:
    """Yours: 0 applies the brake. It should apply it too if these calls cease."""
    print(f"{kmh} km/h: {reason}", flush=True)


def main(policy_file: str, socket_path: str, state_file: str) -> None:
    service = Service(Policy.load(policy_file), state=state_file)
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=service.close).start())
    with service, Server(service, socket_path):
        for directive in service.directives():
            if directive.action is Action.STOP:
                set_speed_limit(0, directive.cause)
            elif monotonic_us() >= directive.expires_us:
                set_speed_limit(0, "expired")
            else:
                set_speed_limit(directive.ceiling_kmh, directive.cause)


if __name__ == "__main__":
    main(*sys.argv[1:])
