"""What the ONNX engines share: the batching loop, sampler, vocabulary and fingerprints."""
