"""Turns bytes into text, however the file was saved, and back."""

import codecs
from typing import NamedTuple

import chardet

from onmyradar.core.refusals import Invalid
from onmyradar.transfer.formats import splicing

_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# A short note fits many rare encodings by chance, so only the usual ones are considered.
_USUAL = (
    *("ascii", *_CERTAIN, "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "koi8-r", "mac-roman"),
    *("big5", "cp932", "cp949", "euc-jp", "gb18030"),
)
_SURE_ENOUGH = 0.02


class Decoded(NamedTuple):
    text: str
    encoding: str
    guessed: bool


def decode(data: bytes) -> Decoded:
    """Return the text with LF line ends and no byte order mark."""
    found = chardet.detect(
        data, include_encodings=_USUAL, compat_names=False, max_bytes=len(data) + 1
    )
    encoding = str(found["encoding"])
    is_doubtful = not encoding.startswith(("utf", "ascii")) and (
        found["confidence"] < _SURE_ENOUGH or _is_mostly_utf8(data)
    )
    # An ASCII file must be able to take any letter, and a doubtful one to say where it is damaged.
    # chardet names no encoding for a text that starts like a binary file, as "BM25" does.
    if is_doubtful or found["encoding"] in ("ascii", None):
        encoding = "utf-8"
    try:
        content = splicing.as_shown(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"byte {error.start + 1:,}, on line {line:,}, is not valid {error.encoding}"
        raise Invalid(f"It is damaged, or is not a text file: {cause}.") from None
    if "\x00" in content:
        raise Invalid("It holds NUL bytes, so it is not a text file.")
    return Decoded(content, encoding, guessed=encoding not in _CERTAIN)


def encode_like(original: bytes, content: str) -> bytes:
    """Encode `content` as `original` is, and keep its bytes wherever the text is the same."""
    codec = decode(original).encoding.removesuffix("-sig")
    # Under these names, Python would put a byte order mark before each edit.
    if codec in ("utf-16", "utf-32"):
        codec += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
    return splicing.splice(original, codec, content)


def _is_mostly_utf8(data: bytes) -> bool:
    """Recognise damaged UTF-8, which chardet may confidently take for a legacy encoding."""
    beyond_ascii = [
        character for character in data.decode(errors="replace") if not character.isascii()
    ]
    return 0 < 2 * beyond_ascii.count("\ufffd") <= len(beyond_ascii)
