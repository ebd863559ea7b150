"""Registers a fourth engine in every process that has this folder on its path."""

from engines import registry
from engines.protocol import LazyText

registry.ENGINES["motto"] = registry.Spec(
    "mottoes:MottoEngine", "mottoes:MottoRecipe", {"motto": LazyText("a motto")}
)
