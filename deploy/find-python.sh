#!/bin/sh
# Prints the first of these Pythons for which every pinned package has a wheel, or says why none does.
if [ "$(uname -s) $(uname -m)" = "Darwin x86_64" ]; then
  echo "ONNX Runtime and TensorFlow have no builds for an Intel Mac. Use Docker: see docs/deployment.md." >&2
  exit 1
fi
[ $# -gt 0 ] || set -- python3 python3.13 python3.12 python3.11
for python in "$@"; do
  if "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' 2>/dev/null; then
    echo "$python"
    exit
  fi
done
echo "Nightquill needs Python 3.11, 3.12 or 3.13, and tried: $*. Install one, or name it: make PYTHON=/path/to/python" >&2
exit 1
