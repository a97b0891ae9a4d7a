"""Takes a certificate through decode, measure and decide."""

from monitor.decide.codes import Code
from monitor.decode.certificate import Bytes, Certificate, RefusedError, decode
from monitor.policy import Policy
from monitor.verdict import Reason, Verdict


def check(data: Bytes, policy: Policy) -> Verdict:
    try:
        return judge(decode(data, policy.limits), policy)
    except RefusedError as refusal:
        return Verdict(False, (refusal.reason,))


def judge(certificate: Certificate, policy: Policy) -> Verdict:
    return Verdict(False, (Reason(Code.NO_CLAIM),))
