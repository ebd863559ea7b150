"""Text in, text out: the served models and their decoding rules."""

import os

# ONNX Runtime reads this when it is first imported. Otherwise it queues telemetry for Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
