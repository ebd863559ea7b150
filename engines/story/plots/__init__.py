"""Plotted tales: a planner picks scenes from a library, and the network words them under a mask."""
