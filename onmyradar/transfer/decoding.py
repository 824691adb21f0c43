"""Bytes to text, however the file was saved."""

import codecs
import re
from collections import Counter
from typing import NamedTuple

import charset_normalizer

from onmyradar.core import text
from onmyradar.core.refusals import Invalid

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WESTERN = ("cp1252", "mac_roman", "cp1250", "cp850")
_OTHER_SCRIPTS = (
    "gb18030",
    "cp932",
    "euc_jp",
    "cp949",
    "big5",
    "cp1251",
    "koi8_r",
    "cp1253",
    "cp1255",
    "cp1256",
)
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_ORDINARY_MARKS = set("‘’“”„–—…•€£©®°±×·«»¿¡§\xa0")
_WESTERN_MARKS = re.compile(rb"[\x85\x91-\x94\x96\x97\xa0\xab\xbb]")  # Quotes, dashes and spaces come in runs.
_SAMPLE_BYTES = 20_000


class Decoded(NamedTuple):
    text: str
    encoding: str
    guessed: bool


def decode(data: bytes) -> Decoded:
    """The text has LF line ends and no byte order mark."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "")
    try:
        decoded = Decoded(data.decode(encoding), encoding, False) if encoding else _unmarked(data)
    except UnicodeDecodeError as error:
        raise Invalid(f"It is damaged: byte {error.start:,} is not valid {error.encoding}.") from None
    content = decoded.text.lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in content:
        raise Invalid("It holds NUL bytes, so it is not a text file.")
    return decoded._replace(text=text.unix_lines(content.replace("\r\r\n", "\n")))


def _unmarked(data: bytes) -> Decoded:
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if abs(even - odd) > len(data) // 20 + 1:
        encoding = "utf-16-be" if even > odd else "utf-16-le"
        return Decoded(data.decode(encoding), encoding, True)
    lenient = data.decode("utf-8", "surrogateescape")
    strays = len(_STRAY_BYTE.findall(lenient))
    if not strays:
        return Decoded(lenient, "utf-8", False)
    if len(lenient) - len(lenient.encode("ascii", "ignore")) >= 2 * strays:
        mended = _STRAY_BYTE.sub(lambda byte: bytes([ord(byte[0]) - 0xDC00]).decode("cp1252", "replace"), lenient)
        return Decoded(mended, "utf-8 with stray cp1252 bytes", True)
    encoding = _legacy_encoding(data)
    return Decoded(data.decode(encoding), encoding, True)


def _legacy_encoding(data: bytes) -> str:
    runs = re.findall(rb"[\x80-\xff]+", _WESTERN_MARKS.sub(b" ", data[:_SAMPLE_BYTES]))
    # Latin scripts have an accent here and there, which is too little for statistics; others fill whole words.
    if sum(len(run) for run in runs if len(run) > 2) * 3 > sum(map(len, runs)):
        words = b" ".join(re.findall(rb"[\x80-\xff][\x40-\xff]*", data[:_SAMPLE_BYTES])[:500])
        readable = [name for name in _OTHER_SCRIPTS if _reads_as(data, name)]
        if readable and (best := charset_normalizer.from_bytes(words, cp_isolation=readable).best()):
            return best.encoding
    readable = [name for name in _WESTERN if _reads_as(data, name)]
    return min(readable, key=lambda name: _oddities(data[:_SAMPLE_BYTES].decode(name)))


def _reads_as(data: bytes, encoding: str) -> bool:
    try:
        data.decode(encoding)
    except UnicodeDecodeError:
        return False
    return True


def _oddities(sample: str) -> int:
    """Counts what a wrong code page produces: symbols for letters, and capitals or marks inside words."""
    count = 0
    for before, char, after in zip(f" {sample}", sample, f"{sample[1:]} ", strict=False):
        if not char.isascii():
            in_word = before.isalpha() and after.isalpha()
            is_symbol = not char.isalpha() and (char not in _ORDINARY_MARKS or (in_word and char not in "’–—\xa0"))
            count += is_symbol or char in "ˆƒªº" or (char.isupper() and not (after.isalpha() and not before.islower()))
    return count


def encode_like(original: bytes, content: str) -> bytes:
    """`content` with the line ends, encoding and byte order mark of `original`."""
    encoding = decode(original).encoding.partition(" ")[0]
    mark = next((mark for mark, _ in _MARKS if original.startswith(mark)), b"")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-le" if mark.startswith(codecs.BOM_UTF16_LE) else "-be"
    encoding = encoding.removesuffix("-sig")
    ends = Counter(re.findall(r"\r\n|\r|\n", original.decode(encoding, "replace")))
    content = content.replace("\n", ends.most_common(1)[0][0] if ends else "\n")
    try:
        return mark + content.encode(encoding)
    except UnicodeEncodeError:  # A legacy encoding cannot hold what was typed.
        return content.encode()
