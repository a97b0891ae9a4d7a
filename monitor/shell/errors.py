"""What the channel raises when it cannot do as asked (SRV-9)."""

from monitor.decide.causes import Cause


class ChannelError(Exception):
    """`cause` is set where a connection broke the protocol."""

    def __init__(self, message: str, cause: Cause | None = None) -> None:
        super().__init__(message)
        self.cause = cause
