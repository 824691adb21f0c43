"""Where the embedding model is, and whether it can be used. Importing this needs no optional package."""

import logging
import os
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

if TYPE_CHECKING:
    from onmyradar.search.embedder import Embedder

logger = logging.getLogger(__name__)

NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")

_loading = threading.Lock()
_loaded: "dict[Path, Embedder | None]" = {}  # None for files that would not load.


def current() -> "Embedder | None":
    """Loads it on first use. Never downloads."""
    if not is_wanted() or not _is_present():
        return None
    folder = _folder()
    with _loading:
        if folder not in _loaded:
            _loaded[folder] = _load(folder)
    return _loaded[folder]


def why_unavailable() -> str:
    """Blank when search has the model."""
    if not settings.SEMANTIC:
        return "ONMYRADAR_SEMANTIC is off"
    if not is_wanted():
        return "the extra “semantic” is not installed"
    if not _is_present():
        return (
            "ONMYRADAR_MODEL_DIR does not hold the model" if settings.MODEL_DIR else "the model is not downloaded yet"
        )
    return "the model’s files could not be loaded" if _loaded.get(_folder(), True) is None else ""


def needs_fetching() -> bool:
    return is_wanted() and not settings.MODEL_DIR and not _is_present()


def fetch(folder: Path | None = None) -> None:
    """Raises OSError if the hub cannot be reached."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    try:
        for file in FILES:
            hf_hub_download(NAME, file, revision=_REVISION, local_dir=folder or _folder(), token=False)
    except Exception as error:  # The hub's client raises its own errors, and those of its HTTP library.
        raise OSError(f"{NAME} could not be downloaded ({type(error).__name__})") from error


def is_wanted() -> bool:
    return settings.SEMANTIC and (bool(_loaded) or all(map(find_spec, _PACKAGES)))


def _folder() -> Path:
    return settings.MODEL_DIR or settings.DATA_FOLDER / "model"


def _is_present() -> bool:
    return _folder() in _loaded or all((_folder() / file).is_file() for file in FILES)


def _load(folder: Path) -> "Embedder | None":
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from onmyradar.search.embedder import Embedder

        return Embedder(*(folder / file for file in FILES))
    except Exception as error:  # Both libraries raise plain exceptions for a damaged file.
        logger.error("The model in %s could not be loaded, so search uses words only: %s", folder, error)
        return None
