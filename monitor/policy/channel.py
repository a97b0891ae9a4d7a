"""The tables of a policy that the safety channel reads."""

from monitor.policy.section import Section


class Channel(Section, frozen=True, kw_only=True):
    pass
