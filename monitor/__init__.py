"""The trusted base of railcert: checks a controller's certificates against spec/."""

from monitor.decide.causes import Cause
from monitor.decide.supervisor import Action, Directive
from monitor.judge import check
from monitor.policy import Policy, PolicyError
from monitor.seal import seal_picture
from monitor.shell.client import Client
from monitor.shell.errors import ChannelError
from monitor.shell.keys import read_key
from monitor.shell.server import Server
from monitor.shell.service import Service, monotonic_us
from monitor.verdict import Reason, SignVerdict, TrackVerdict, Verdict

__all__ = [
    "Action",
    "Cause",
    "ChannelError",
    "Client",
    "Directive",
    "Policy",
    "PolicyError",
    "Reason",
    "Server",
    "Service",
    "SignVerdict",
    "TrackVerdict",
    "Verdict",
    "check",
    "monotonic_us",
    "read_key",
    "seal_picture",
]
