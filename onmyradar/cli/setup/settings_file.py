"""Reads a client's settings file, edits it in memory, shows the difference, and saves it."""

import difflib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

from tomlkit.exceptions import TOMLKitError

from onmyradar.cli.setup import jsonc, toml
from onmyradar.cli.setup.jsonc import Keys
from onmyradar.core import credentials
from onmyradar.core.refusals import Invalid

_BYTE_ORDER_MARK = "\ufeff"
_NOUNS: dict[type, str] = {dict: "an object", list: "a list"}


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._format = toml if path.suffix == ".toml" else jsonc
        stored = self._read()
        self._mark = _BYTE_ORDER_MARK if stored.startswith(_BYTE_ORDER_MARK) else ""
        self._original = stored.removeprefix(_BYTE_ORDER_MARK)
        self._set_text(self._original)
        self.get((), dict)

    @property
    def is_changed(self) -> bool:
        return self._text != self._original

    def get(self, keys: tuple[str, ...], kind: type) -> Any:
        """Return the object or list at these keys. A missing one is returned empty."""
        value = self._values
        if keys:
            value = self.get(keys[:-1], dict).get(keys[-1], kind())
        if not isinstance(value, kind):
            raise self._refusal(f"{'.'.join(keys) or 'it'} should be {_NOUNS[kind]}")
        return value

    def put(self, keys: Keys, value: Any) -> None:
        try:
            self._set_text(self._format.put(self._text, keys, value))
        except TOMLKitError as error:
            raise self._refusal(str(error)) from None

    def remove(self, keys: Keys) -> None:
        try:
            self._set_text(self._format.remove(self._text, keys))
        except TOMLKitError as error:
            raise self._refusal(str(error)) from None

    def drop_if_empty(self) -> None:
        """Have `save` delete the file if it held only our entries."""
        if self.is_changed and self._text.strip() in ("", "{}") and not self.path.is_symlink():
            self._set_text("")

    def diff(self) -> list[str]:
        return diff(self.path, self._original, self._text)

    def save(self) -> None:
        if self._text or self.path.is_symlink():
            # A new file is private, because a client may add secrets to it.
            write(self.path, (self._mark + self._text).encode(), new_mode=0o600)
        else:
            self.path.unlink()

    def _read(self) -> str:
        try:
            return self.path.read_bytes().decode()
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError:
            raise self._refusal("it is not UTF-8") from None
        except OSError as error:
            raise self._refusal(str(error.strerror)) from None

    def _set_text(self, text: str) -> None:
        try:
            self._values = self._format.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._refusal(str(error)) from None
        self._text = text

    def _refusal(self, why: str) -> Invalid:
        return Invalid(
            f"{self.path} cannot be read: {why.rstrip('.')}. Mend it, then run the command again."
        )


def diff(path: Path, before: str, after: str) -> list[str]:
    """Return a diff with credentials masked, since it gets pasted into bug reports."""
    lines = difflib.unified_diff(
        before.splitlines(), after.splitlines(), str(path), str(path), n=2, lineterm=""
    )
    return [credentials.masked(line) for line in lines]


def write(path: Path, data: bytes, *, new_mode: int) -> None:
    """Replace a file in one step. A link stays a link, and the mode stays."""
    target = Path(os.path.realpath(path))
    if target.exists() and not os.access(target, os.W_OK):
        raise Invalid(f"{path} is read-only. Make the change by hand, or make it writable.")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
            draft = Path(scratch, "draft")
            draft.touch(new_mode)
            with draft.open("wb") as opened:
                opened.write(data)
                opened.flush()
                os.fsync(opened.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise Invalid(f"{path} cannot be saved: {error.strerror}.") from None
