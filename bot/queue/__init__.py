"""The inbox, its dispatcher and the scheduler. They know no platform."""
