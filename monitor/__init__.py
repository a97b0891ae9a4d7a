"""The trusted base of railcert: checks a controller's certificates against spec/."""

from monitor.judge import check
from monitor.policy import Policy, PolicyError
from monitor.verdict import Reason, SignVerdict, TrackVerdict, Verdict

__all__ = ["Policy", "PolicyError", "Reason", "SignVerdict", "TrackVerdict", "Verdict", "check"]
