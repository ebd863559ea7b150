"""From a Keras network to int8 ONNX graphs."""
