"""Corpora, one training loop, a recipe for each engine, evaluation and export."""

import os

# TensorFlow reads these when it is first imported. oneDNN has the fast bfloat16 products.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
