"""Lines of Python that a test may have each of its processes run first."""

HURRY = 20  # how many times faster than Telegram's own limits the stand-in lets a bot send
HURRIED = f"""
from bot.platforms.telegram import limits
limits.SECOND /= {HURRY}
"""
FOURTH_ENGINE = """
from engines import registry
from engines.protocol import LazyText
registry.ENGINES["motto"] = registry.Spec(
    "mottoes:MottoEngine", "mottoes:MottoRecipe", {"motto": LazyText("a motto")}
)
"""
SCRIPTED_JOBS = """
import sys, scripted_job, trainers
sys.modules["trainers.job"] = trainers.job = scripted_job
"""
