"""Threads that cannot keep the process from ending (SRV-3)."""

from collections.abc import Callable
from threading import Thread


def spawn(target: Callable[..., object], *arguments: object) -> Thread:
    thread = Thread(target=target, args=arguments, daemon=True)
    thread.start()
    return thread
