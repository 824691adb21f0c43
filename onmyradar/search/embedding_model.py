"""Find, fetch and load the embedding model. Importing this module needs no optional package."""

import hashlib
import logging
import os
import sys
import threading
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from onmyradar.core import disk

if TYPE_CHECKING:
    from onmyradar.search.embedder import Embedder

logger = logging.getLogger(__name__)

NAME = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_SHA256 = {
    "tokenizer.json": "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    "onnx/model_quantized.onnx": "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
}
FILES = tuple(_SHA256)
_PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")

_loading = threading.Lock()
_loaded: "dict[Path, Embedder]" = {}
# This records when the files that would not load were written, so that newer ones are tried.
_failed: dict[Path, list[int]] = {}


def current() -> "Embedder | None":
    """Return the model if it can be used. It is loaded on first use, but never downloaded here."""
    if not is_wanted() or not _is_present():
        return None
    folder = _folder()
    with _loading:
        if folder not in _loaded and not _has_failed(folder):
            written = _written(folder)
            if embedder := _load(folder):
                _loaded[folder] = embedder
            else:
                _failed[folder] = written
    return _loaded.get(folder)


def if_loaded() -> "Embedder | None":
    """Return the model only if this process has loaded it, for a caller that must not wait."""
    if not settings.SEMANTIC:
        return None
    return _loaded.get(_folder())


def why_unavailable() -> str:
    """Say why search lacks the model, or return a blank if it has it."""
    if not settings.SEMANTIC:
        return "ONMYRADAR_SEMANTIC is off"
    if missing := why_not_installed():
        return missing
    if not _is_present():
        if settings.MODEL_DIR:
            return "ONMYRADAR_MODEL_DIR does not hold the model"
        return "the model is not downloaded yet"
    if _has_failed(_folder()):
        return "the model’s files could not be loaded"
    return ""


def why_not_installed() -> str:
    """Say which packages the model lacks. Blank if it has them, or if it is switched off."""
    if not settings.SEMANTIC or is_wanted():
        return ""
    missing = [package for package in _PACKAGES if not find_spec(package)]
    # The extra leaves onnxruntime out where it has no wheel, so installing it again is no help.
    if missing == ["onnxruntime"] and sys.platform == "darwin":
        return "onnxruntime is not available for this Mac and this version of Python"
    return "the extra “semantic” is not installed"


def needs_fetching() -> bool:
    return is_wanted() and not settings.MODEL_DIR and bool(_missing_or_damaged(_folder()))


def fetch(folder: Path | None = None) -> None:
    """Download what is missing of the model. Raise OSError if the hub cannot be reached."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import hf_hub_download

    folder = folder or _folder()
    try:
        for file in _missing_or_damaged(folder):
            is_damaged = (folder / file).exists()
            hf_hub_download(
                NAME,
                file,
                revision=_REVISION,
                local_dir=folder,
                token=False,
                force_download=is_damaged,
            )
    except Exception as error:  # The hub's client and its HTTP library each raise their own.
        if disk.is_full(error):
            cause = "the disk is full"
        else:
            cause = type(error).__name__
        raise OSError(f"{NAME} could not be downloaded ({cause})") from error


def is_wanted() -> bool:
    return settings.SEMANTIC and (bool(_loaded) or all(map(find_spec, _PACKAGES)))


def _folder() -> Path:
    return settings.MODEL_DIR or settings.DATA_FOLDER / "model"


def _is_present() -> bool:
    return _folder() in _loaded or all((_folder() / file).is_file() for file in FILES)


def _missing_or_damaged(folder: Path) -> list[str]:
    return [
        file
        for file in FILES
        if not (folder / file).is_file() or _sha256(folder / file) != _SHA256[file]
    ]


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _has_failed(folder: Path) -> bool:
    return folder not in _loaded and _failed.get(folder) == _written(folder)


def _written(folder: Path) -> list[int]:
    return [(folder / file).stat().st_mtime_ns for file in FILES]


def _load(folder: Path) -> "Embedder | None":
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        from onmyradar.search.embedder import Embedder

        return Embedder(*(folder / file for file in FILES))
    except Exception as error:  # Both libraries raise plain exceptions for a damaged file.
        logger.error(
            "The model in %s could not be loaded, so search uses words only: %s", folder, error
        )
        return None
