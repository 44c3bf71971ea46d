"""Counts the causes behind a campaign's findings, since one bug often fills several buckets.

The rules are model-labelled: a language model wrote them after reading the buckets of campaigns on ONNX Runtime. A
cause is a pass and one of the mistakes below, or else a bucket of its own. All buckets of one kernel are one cause.
"""

import re
from collections.abc import Iterable

MISTAKES = {
    "drops a tensor that is still read": r"a neighbour|inner value|[Ii]nvalid model|find node output|GetIndexFromName"
    r"|Missing Input|SIGABRT",
    "overlooks a dtype": r"dtype other|given Cast|under 8 bits|Type of|type mismatch|match type|find kernel",
    "overlooks a shape": r"shape of|wrong shape|[Dd]imension|broadcast",
    "overlooks a constant's value": r"a constant|negative constant",
    "gives wrong values": r"wrong values|large input|input that is not finite",
}


def cause_of(bucket: str) -> tuple[str, str]:
    culprit, _, failure = bucket.partition(": ")
    if culprit.endswith(" kernel"):
        return culprit, ""
    return culprit, next((mistake for mistake, words in MISTAKES.items() if re.search(words, failure)), failure)


def count_causes(buckets: Iterable[str]) -> int:
    return len(set(map(cause_of, buckets)))
