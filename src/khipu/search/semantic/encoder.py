"""Texts to unit vectors: the forward pass of a six-layer XLM-RoBERTa, in NumPy."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from khipu.search.semantic.model import TOKENIZER, WEIGHTS

Matrix = NDArray[np.float32]

DIMENSIONS = 384
_LAYERS, _HEADS = 6, 12
_FIRST_POSITION = 2
#: The model takes 512. A note says what it is about early, and the cost grows faster than length.
_MAX_TOKENS = 256
_TOKENS_A_BATCH = 1024
_WORDS = "embeddings.word_embeddings.weight"


class Encoder:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER)).compile()
        self._file = folder / WEIGHTS
        with open(self._file, "rb") as file:
            start = 8 + (length := int.from_bytes(file.read(8), "little"))
            tensors = json.loads(file.read(length))
            tensors.pop("__metadata__", None)
            # Nine tenths of the file are word vectors. They stay on disk, and are read as needed.
            self._words_at = start + tensors.pop(_WORDS)["data_offsets"][0]
            self._weights = {}
            for name, tensor in tensors.items():
                first, last = tensor["data_offsets"]
                file.seek(start + first)
                self._weights[name] = _from_bfloat16(file.read(last - first)).reshape(
                    tensor["shape"]
                )

    def embed(self, texts: Sequence[str]) -> Matrix:
        tokens = [self._tokens(text) for text in texts]
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for batch in _batches(tokens):
            vectors[batch] = self._forward([tokens[position] for position in batch])
        return vectors

    def _tokens(self, text: str) -> list[int]:
        ids = self._tokenizer.encode(text[: 8 * _MAX_TOKENS].encode("utf-8", "ignore").decode()).ids
        return [*ids[:-1][: _MAX_TOKENS - 1], ids[-1]]

    def _forward(self, batch: list[list[int]]) -> Matrix:
        """All texts of a batch have one length, so nothing is padded or masked."""
        count, length, weights = len(batch), len(batch[0]), self._weights
        with open(self._file, "rb", buffering=0) as file:
            rows = []
            for token in (token for tokens in batch for token in tokens):
                file.seek(self._words_at + token * DIMENSIONS * 2)
                rows.append(file.read(DIMENSIONS * 2))
        x = _from_bfloat16(b"".join(rows)).reshape(count, length, DIMENSIONS)
        x += weights["embeddings.position_embeddings.weight"][_FIRST_POSITION:][:length]
        x += weights["embeddings.token_type_embeddings.weight"][0]
        x = self._normalised(x, "embeddings")
        for number in range(_LAYERS):
            layer = f"encoder.layer.{number}"
            request = x[:, :1] if number == _LAYERS - 1 else x  # only the first token is read out
            attended = self._dense(
                self._attention(request, x, layer), f"{layer}.attention.output.dense"
            )
            x = self._normalised(request + attended, f"{layer}.attention.output")
            inner = _gelu(self._dense(x, f"{layer}.intermediate.dense"))
            x = self._normalised(x + self._dense(inner, f"{layer}.output.dense"), f"{layer}.output")
        unit: Matrix = x[:, 0] / np.linalg.norm(x[:, 0], axis=-1, keepdims=True)
        return unit

    def _attention(self, request: Matrix, x: Matrix, layer: str) -> Matrix:
        query, key, value = (
            self._dense(source, f"{layer}.attention.self.{name}")
            .reshape(len(x), -1, _HEADS, DIMENSIONS // _HEADS)
            .swapaxes(1, 2)
            for name, source in (("query", request), ("key", x), ("value", x))
        )
        scores = query @ key.swapaxes(2, 3) * np.float32((DIMENSIONS // _HEADS) ** -0.5)
        scores = np.exp(scores - scores.max(-1, keepdims=True))
        mixed: Matrix = scores @ value / scores.sum(-1, keepdims=True)
        return mixed.swapaxes(1, 2).reshape(request.shape)

    def _dense(self, x: Matrix, name: str) -> Matrix:
        flat = x.reshape(-1, x.shape[-1]) @ self._weights[f"{name}.weight"].T
        flat += self._weights[f"{name}.bias"]
        return flat.reshape(*x.shape[:-1], -1)

    def _normalised(self, x: Matrix, name: str) -> Matrix:
        x -= x.mean(-1, keepdims=True)
        x /= np.sqrt((x * x).mean(-1, keepdims=True) + np.float32(1e-12))
        x *= self._weights[f"{name}.LayerNorm.weight"]
        x += self._weights[f"{name}.LayerNorm.bias"]
        return x


def _batches(tokens: list[list[int]]) -> Iterator[list[int]]:
    batch: list[int] = []
    for position in sorted(range(len(tokens)), key=lambda at: len(tokens[at])):
        length = len(tokens[position])
        if batch and (length != len(tokens[batch[0]]) or len(batch) * length > _TOKENS_A_BATCH):
            yield batch
            batch = []
        batch.append(position)
    if batch:
        yield batch


def _gelu(x: Matrix) -> Matrix:
    """The tanh form: NumPy has no error function."""
    inner = x * x
    inner *= np.float32(0.0356774081)
    inner += np.float32(0.7978845608)
    inner *= x
    np.tanh(inner, out=inner)
    inner += 1
    inner *= x
    inner *= np.float32(0.5)
    return inner


def _from_bfloat16(data: bytes) -> Matrix:
    return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32)
