"""Turn text into vectors, on this machine. This module needs the extra `semantic`."""

import hashlib
import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

Vector = NDArray[np.float32]

_TOKENS = 256  # What the model was trained on.
_SCALE = 400  # No component of a unit vector comes near 127 / 400.
_OPENING_SHARE = 0.2
_LENGTH_COST = 0.045
_PHRASE_SHARE = 0.3
_WORD = re.compile(r"[^\W_]+")


class Embedder:
    def __init__(self, tokenizer: Path, weights: Path) -> None:
        described = Tokenizer.from_file(tokenizer)
        described.padding = None
        described.truncation = Truncation(_TOKENS)
        self._tokenizer = described.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # Leaves the other cores to requests.
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(
            str(weights), options, providers=["CPUExecutionProvider"]
        )
        with weights.open("rb") as file:
            self.fingerprint = hashlib.file_digest(file, "sha256").hexdigest()[:16]

    def vector(self, text: str) -> Vector:
        # One text at a time: the quantised model's output depends on what else is in a batch.
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    def packed(self, passages: Sequence[str]) -> bytes:
        vectors = np.array([self.vector(passage) for passage in passages])
        return np.clip(np.rint(vectors * _SCALE), -127, 127).astype(np.int8).tobytes()

    def nearness(self, vector: Vector, documents: Sequence[bytes]) -> list[float]:
        """Return, for each packed document, the cosine of its closest passage."""
        return np.maximum.reduceat(*_cosines(vector, documents)).tolist()

    def aboutness(
        self, vector: Vector, documents: Sequence[bytes], phrase_counts: Sequence[int]
    ) -> list[float]:
        """Return how far each document as a whole is about the vector's subject.

        That is the nearness of its text, with a share for its name and description, less what a
        long text gains by chance. A phrase of its `when` that is closer still adds to it.
        """
        cosines, starts = _cosines(vector, documents)
        counts = np.diff(starts, append=len(cosines))
        text_counts = counts - phrase_counts
        is_phrase = np.arange(len(cosines)) >= np.repeat(starts + text_counts, counts)
        closest = np.maximum.reduceat(np.where(is_phrase, -1, cosines), starts)
        closest_phrase = np.maximum.reduceat(np.where(is_phrase, cosines, -1), starts)
        about = (1 - _OPENING_SHARE) * closest + _OPENING_SHARE * cosines[starts]
        about -= _LENGTH_COST * np.log(np.maximum(text_counts / 2, 1))
        about += _PHRASE_SHARE * np.maximum(closest_phrase - about, 0)
        return about.tolist()

    def understands(self, query: str) -> bool:
        """Say whether it is mostly English. Nonsense, ids and other scripts look alike to it."""
        words = _WORD.findall(query)
        return 2 * sum(map(self._knows, words)) > len(words)

    def _knows(self, word: str) -> bool:
        pieces = self._tokenizer.encode(word, add_special_tokens=False).ids
        return (
            word.isascii() and word.isalpha() and (len(pieces) == 1 or len(word) >= 3 * len(pieces))
        )


def _cosines(vector: Vector, documents: Sequence[bytes]) -> tuple[NDArray[Any], list[int]]:
    """Return the cosine of every passage, and the place of each document's first passage."""
    passages = np.frombuffer(b"".join(documents), np.int8).reshape(-1, len(vector))
    starts = list(accumulate((len(packed) // len(vector) for packed in documents[:-1]), initial=0))
    return passages.astype(np.float32) @ vector / _SCALE, starts
