"""Bytes to text, however the file was saved, and back."""

import codecs
from typing import NamedTuple

import chardet

from onmyradar.core.refusals import Invalid
from onmyradar.transfer.formats import splicing

_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-32")
# A short note fits many rare encodings by chance, so only the usual ones are considered.
_USUAL = (
    *("ascii", *_CERTAIN, "utf-16-le", "utf-16-be"),
    *(
        "cp1250",
        "cp1251",
        "cp1252",
        "cp1253",
        "cp1254",
        "cp1255",
        "cp1256",
        "cp874",
        "koi8-r",
        "mac-roman",
    ),
    *("big5", "cp932", "cp949", "euc-jp", "gb18030"),
)
_SURE_ENOUGH = 0.02


class Decoded(NamedTuple):
    text: str
    encoding: str
    guessed: bool


def decode(data: bytes) -> Decoded:
    """The text has LF line ends and no byte order mark."""
    found = chardet.detect(
        data, include_encodings=_USUAL, compat_names=False, max_bytes=len(data) + 1
    )
    # ASCII must be able to take any letter. chardet names no encoding for a text that starts like a binary, as "BM25".
    encoding = "utf-8" if found["encoding"] in ("ascii", None) else str(found["encoding"])
    if not encoding.startswith("utf") and (
        found["confidence"] < _SURE_ENOUGH or _is_mostly_utf8(data)
    ):
        encoding = "utf-8"  # Decoding it as that says where the damage is.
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
    """`content` in the encoding of `original`, whose bytes stay wherever the text is the same."""
    codec = decode(original).encoding.removesuffix("-sig")
    if codec in (
        "utf-16",
        "utf-32",
    ):  # Under these names, Python would put a byte order mark before each edit.
        codec += "-le" if original.startswith(codecs.BOM_UTF16_LE) else "-be"
    return splicing.splice(original, codec, content)


def _is_mostly_utf8(data: bytes) -> bool:
    """chardet gives damaged UTF-8 in a Western language as much confidence as a true legacy file."""
    beyond_ascii = [
        character for character in data.decode(errors="replace") if not character.isascii()
    ]
    return 0 < 2 * beyond_ascii.count("\ufffd") <= len(beyond_ascii)
