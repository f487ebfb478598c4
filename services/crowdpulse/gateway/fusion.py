"""One finding from those of all the methods."""

from dataclasses import replace

from crowdpulse.scoring.interface import Finding
from crowdpulse.scoring.registry import METHODS, Method
from crowdpulse.v1 import decision_pb2 as pb

LEADER_SHARE = 0.25
AGREEMENT_NORM = 2.5  # at 2, a hasty walker whom both methods see raises an event
CLEAR_PATTERN_SCORE = 0.5  # a faint pattern does not outweigh the one fast thing that was seen
PATTERN_KINDS = (pb.KIND_DISPERSAL, pb.KIND_GATHERING)


def fuse(findings: dict[str, Finding]) -> Finding:
    """A weighted geometric mean of the leading methods' score and the strongest support for it.

    The other methods can only raise a leader's score, and only as far as it already leans their way: one that says
    2 needs a leader at 0.125. So a method that errs alone seldom adds an alarm. With no leader, the highest counts.
    """
    highest = max(findings.values(), key=lambda finding: finding.score)
    leaders = [finding for name, finding in findings.items() if METHODS[name].leads]
    if not leaders:
        return highest
    leader = max(leaders, key=lambda finding: finding.score)
    support = max(_support(METHODS[name], finding.score, leader.score) for name, finding in findings.items())
    explained = leader if leader.reason else highest
    score = leader.score**LEADER_SHARE * support ** (1 - LEADER_SHARE)
    return _named_by_pattern(replace(explained, score=score), findings)


def _support(method: Method, score: float, leader_score: float) -> float:
    own = method.weight * score
    if not method.independent:
        return own
    return float((own**AGREEMENT_NORM + leader_score**AGREEMENT_NORM) ** (1 / AGREEMENT_NORM))


def _named_by_pattern(fused: Finding, findings: dict[str, Finding]) -> Finding:
    """A crowd that runs from one spot, or to one, is better called by that, even where it goes against the flow."""
    for finding in findings.values():
        clear = finding.score >= CLEAR_PATTERN_SCORE or fused.kind in (pb.KIND_SURGE, pb.KIND_COUNTERFLOW)
        if fused.kind and finding.kind in PATTERN_KINDS and fused.kind not in PATTERN_KINDS and clear:
            return replace(fused, kind=finding.kind, reason=f"{finding.reason}: {fused.reason}")
    return fused
