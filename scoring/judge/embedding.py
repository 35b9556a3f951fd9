"""Turns short texts into vectors with a small ONNX sentence model, on the CPU."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np

Embed = Callable[[Sequence[str]], np.ndarray]

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
TOKENIZER_FILES = ("tokenizer.json",)
MODEL_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
MAX_TOKENS = 128
MAX_CHARACTERS = 2_000


class ModelUnavailable(Exception):
    """The embedding model cannot be fetched or loaded. The message says why."""


@lru_cache(maxsize=2)
def load_embedder(name_or_folder: str, cache_dir: Path) -> Embed:
    """A thread-safe function from texts to unit-length float32 rows, for a hub name or a local folder."""
    try:
        tokenizer_file = _find(name_or_folder, TOKENIZER_FILES, cache_dir)
        return _embedder(tokenizer_file, _find(name_or_folder, MODEL_FILES, cache_dir))
    except ModelUnavailable:
        raise
    except Exception as error:  # The hub client, tokenizers and onnxruntime share no base class.
        cause = str(error).strip().partition("\n")[0][:200] or type(error).__name__
        raise ModelUnavailable(f"The embedding model {name_or_folder} could not be loaded: {cause}") from error


def _find(name_or_folder: str, candidates: tuple[str, ...], cache_dir: Path) -> str:
    from huggingface_hub import hf_hub_download  # noqa: PLC0415
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError  # noqa: PLC0415

    folder = Path(name_or_folder).expanduser()
    if folder.is_dir():
        for name in candidates:
            if (folder / name).is_file():
                return str(folder / name)
    elif folder.is_absolute() or name_or_folder.startswith("."):
        raise ModelUnavailable(f"The embedding model's folder {name_or_folder} does not exist.")
    else:
        for name in candidates:
            with suppress(LocalEntryNotFoundError):
                return hf_hub_download(name_or_folder, name, cache_dir=cache_dir, local_files_only=True)
        for name in candidates:
            try:
                return hf_hub_download(name_or_folder, name, cache_dir=cache_dir)
            except LocalEntryNotFoundError as error:
                message = f"The embedding model {name_or_folder} is not cached and the model hub did not supply it."
                raise ModelUnavailable(message) from error
            except EntryNotFoundError:
                continue
    raise ModelUnavailable(f"The embedding model {name_or_folder} has no {candidates[-1]}.")


def _embedder(tokenizer_file: str, model_file: str) -> Embed:
    import onnxruntime  # noqa: PLC0415
    from tokenizers import Tokenizer, Truncation  # noqa: PLC0415

    settings = Tokenizer.from_file(tokenizer_file)
    settings.padding = None
    settings.truncation = Truncation(max_length=MAX_TOKENS)
    tokenizer = settings.compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(model_file, options, providers=["CPUExecutionProvider"])
    input_names = [each.name for each in session.get_inputs()]

    def embed_one(text: str) -> np.ndarray:
        ids = np.array([tokenizer.encode(text[:MAX_CHARACTERS]).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        tokens = session.run(None, {name: inputs[name] for name in input_names})[0]
        mean = tokens.reshape(-1, tokens.shape[-1]).mean(axis=0)
        return mean / np.linalg.norm(mean)

    width = len(embed_one("width"))

    def embed(texts: Sequence[str]) -> np.ndarray:
        # One at a time: a quantised model scales by its whole batch, so batch-mates would change a text's vector.
        vectors = {text: embed_one(text) for text in dict.fromkeys(texts)}
        return np.array([vectors[text] for text in texts], dtype=np.float32).reshape(len(texts), width)

    return embed
