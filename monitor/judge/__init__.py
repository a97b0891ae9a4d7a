"""Takes a certificate through decode, measure and decide, to its verdict (CER-4, CER-5)."""

from monitor.decide.codes import Code
from monitor.decode.certificate import Bytes, Certificate, RefusedError, decode
from monitor.judge.sign import judge_sign
from monitor.judge.track import judge_track
from monitor.measure.pixels import maps, picture
from monitor.policy import Policy
from monitor.verdict import Reason, SignVerdict, Verdict


def check(data: Bytes, policy: Policy) -> Verdict:
    """Pure. Never raises, whatever the bytes."""
    try:
        return judge(decode(data, policy.limits), policy)
    except RefusedError as refusal:
        return Verdict(False, (refusal.reason,))
    except Exception as error:
        return Verdict(False, (Reason(Code.INTERNAL_ERROR, detail=repr(error)),))


def judge(certificate: Certificate, policy: Policy) -> Verdict:
    reasons: tuple[Reason, ...] = ()
    signs: list[SignVerdict] = []
    image = track = None
    if certificate.image is not None:
        image = picture(certificate.image)
        for claim in certificate.signs or ():
            signs.append(judge_sign(claim, image, policy))
            reasons += signs[-1].reasons
    if certificate.track is not None:
        track = judge_track(maps(certificate.track), image, policy).verdict
        reasons += track.reasons
    elif not signs:
        reasons = (Reason(Code.NO_CLAIM, 0, 1),)
    return Verdict(not reasons, reasons, tuple(signs), track, certificate.signs is not None)
