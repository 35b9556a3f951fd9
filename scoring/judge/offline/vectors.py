"""Sentences as vectors: their meaning, by the embedding model, and the kinds of value that they hold."""

import hashlib
import math
import re
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

import numpy as np

from scoring.judge.embedding import Embed, ModelUnavailable, load_embedder
from scoring.judge.figures import NUMBER_WORD

NUMBER = rf"(?:\d|{NUMBER_WORD})"
# The model knows what a sentence is about, and hardly whether it asks for a price or gives one.
SHAPES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\?|^(?:(?:and|so|okay),? )?(?:what|when|where|which|who|how|do|does|is|are|can|could|would|shall|may)"
        r" (?![^.!]*[.!]$)",
        rf"[$€£] ?\d|{NUMBER} (?:dollars?|euros?|pounds?|bucks|cents)\b",
        rf"{NUMBER} ?(?:[ap]\.?m\b|o.?clock|in the (?:morning|afternoon|evening))"
        r"|\d:\d\d|\bnoon\b|(?:half|quarter) (?:past|to) ",
        rf"(?:{NUMBER}[ (),.-]{{0,2}}){{7}}",
        r"\b\d{1,6},? (?:\w+ ){1,3}(?:road|street|avenue|boulevard|drive|square|lane|way|place|court|st|rd|ave|blvd)\b",
    )
]
SHAPE_WEIGHT = 0.5
# An agent says the same sentences on every call.
SENTENCES_REMEMBERED = 10_000
RETRY_SECONDS = 60

_loading = threading.Lock()
_failures: dict[str, tuple[float, str]] = {}


class SentenceModel:
    def __init__(self, name: str, embed: Embed, folder: Path) -> None:
        self._name, self.embed, self._folder = name, embed, folder
        self._meaning = lru_cache(SENTENCES_REMEMBERED)(lambda text: embed([text])[0])

    def meanings(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([self._meaning(text) for text in texts]) if texts else self.embed([])

    def forget(self) -> None:
        self._meaning.cache_clear()

    def stored_meanings(self, texts: Sequence[str]) -> np.ndarray:
        """For the library's own texts, which would take each process seconds. No user's text is written to disk."""
        file = self._folder / f"library-{hashlib.sha256(repr((self._name, texts)).encode()).hexdigest()[:24]}.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(file)
        found, partial = self.embed(texts), file.with_name(f"{uuid4().hex}.npy")
        with suppress(OSError):
            np.save(partial, found)
            partial.replace(file)
        return found


def load_model(name_or_folder: str, cache_dir: Path) -> SentenceModel:
    """Raises ModelUnavailable. A failed download is slow, so it is tried again only once a minute."""
    with _loading:
        failed_at, cause = _failures.get(name_or_folder, (-math.inf, ""))
        if time.monotonic() < failed_at + RETRY_SECONDS:
            raise ModelUnavailable(cause)
        try:
            return _loaded(name_or_folder, cache_dir)
        except ModelUnavailable as error:
            _failures[name_or_folder] = time.monotonic(), str(error)
            raise


@lru_cache(maxsize=2)
def _loaded(name_or_folder: str, cache_dir: Path) -> SentenceModel:
    return SentenceModel(name_or_folder, load_embedder(name_or_folder, cache_dir), cache_dir)


def with_shapes(texts: Sequence[str], meanings: np.ndarray) -> np.ndarray:
    """Unit-length rows."""
    shapes = np.array([_shapes(text) for text in texts], dtype=np.float32).reshape(len(texts), len(SHAPES))
    rows = np.hstack([meanings, SHAPE_WEIGHT * shapes])
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def values_in(rows: np.ndarray) -> np.ndarray:
    """For each row, which kinds of value it holds. The first shape, a question, is no value."""
    return rows[:, 1 - len(SHAPES) :] > 0


@lru_cache(maxsize=SENTENCES_REMEMBERED)
def _shapes(text: str) -> tuple[bool, ...]:
    return tuple(bool(shape.search(text)) for shape in SHAPES)
