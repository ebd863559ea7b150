"""A checkpoint: one immutable folder that holds everything a model needs, and no code.

checkpoint.json       format version, engine, version, facts, and each other file's SHA-256
weights.safetensors   int8 matrices with their scales, and float32 vectors
GRAPH.onnx            a step function, which names its weights and does not contain them
TABLE.json, .npy      the vocabulary and the engine's tables
"""

import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

FORMAT = 1
INDEX = "checkpoint.json"
WEIGHTS = "weights.safetensors"


class Damaged(Exception):
    """A checkpoint cannot be opened."""


@dataclass(frozen=True)
class Graph:
    onnx: bytes
    weights: list[str]


@dataclass(frozen=True)
class Checkpoint:
    engine: str
    version: str
    weights: Mapping[str, NDArray[Any]]
    graphs: Mapping[str, Graph]
    tables: Mapping[str, Any]
    facts: Mapping[str, Any]  # the design, corpus hashes, figures and loss curve


def pack(checkpoint: Checkpoint) -> dict[str, bytes]:
    """Return the folder's files. The index comes last, and should be written last."""
    files = {WEIGHTS: safetensors.numpy.save(dict(checkpoint.weights))}
    files |= {f"{name}.onnx": graph.onnx for name, graph in checkpoint.graphs.items()}
    for name, table in checkpoint.tables.items():
        if isinstance(table, np.ndarray):
            np.save(buffer := io.BytesIO(), table, allow_pickle=False)
            files[f"{name}.npy"] = buffer.getvalue()
        else:
            files[f"{name}.json"] = json.dumps(table, ensure_ascii=False).encode()
    index = {
        "format": FORMAT,
        "engine": checkpoint.engine,
        "version": checkpoint.version,
        "facts": checkpoint.facts,
        "graphs": {name: graph.weights for name, graph in checkpoint.graphs.items()},
        "files": {name: sha256(content).hexdigest() for name, content in files.items()},
    }
    return files | {INDEX: json.dumps(index, ensure_ascii=False, indent=1).encode()}


def read_index(read: Callable[[str], bytes]) -> dict[str, Any]:
    try:
        index: dict[str, Any] = json.loads(read(INDEX))
    except (FileNotFoundError, ValueError) as error:
        raise Damaged(f"{INDEX} is missing or cut short") from error
    if index["format"] > FORMAT:
        raise Damaged(f"it has format {index['format']}, which needs a newer Nightquill")
    return index


def unpack(read: Callable[[str], bytes]) -> Checkpoint:
    """Open a checkpoint, given a function that reads one of its files by name."""
    index = read_index(read)

    def checked(name: str) -> bytes:
        try:
            content = read(name)
        except FileNotFoundError as error:
            raise Damaged(f"{name} is missing") from error
        if sha256(content).hexdigest() != index["files"][name]:
            raise Damaged(f"{name} does not match its checksum")
        return content

    tables = {}
    for file in index["files"]:
        name, kind = file.rsplit(".", 1)
        if kind == "json":
            tables[name] = json.loads(checked(file))
        elif kind == "npy":
            tables[name] = np.load(io.BytesIO(checked(file)), allow_pickle=False)
    graphs = {name: Graph(checked(f"{name}.onnx"), used) for name, used in index["graphs"].items()}
    weights = safetensors.numpy.load(checked(WEIGHTS))
    return Checkpoint(index["engine"], index["version"], weights, graphs, tables, index["facts"])
