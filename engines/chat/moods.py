"""The mood of a message, and which replies may go with it."""

from engines.understanding.encoder import Analysis

GRAVE = ("death", "illness")
SAD = ("bad", *GRAVE)
# Sympathy for what was no setback does less harm than cheer for what was, so the scales are tipped.
LEAST_SAD, LEAST_GOOD = 0.3, 0.85


def mood_of(analysis: Analysis) -> str:
    chances = analysis.mood
    if sum(chances[mood] for mood in SAD) >= LEAST_SAD:
        return max(SAD, key=chances.__getitem__)
    return "good" if chances["good"] >= LEAST_GOOD else "neutral"


def suits(mood: str, tone: str) -> bool:
    """Tell whether a reply whose own mood is `tone` may answer a message in `mood`."""
    if mood in SAD:
        return tone != "good"
    return tone not in SAD or mood == "neutral"
