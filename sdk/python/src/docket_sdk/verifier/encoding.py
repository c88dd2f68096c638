"""Text encodings, times and signatures, as strict as docs/reference/format.md makes them."""

import base64
import re
from datetime import UTC, date, datetime, timedelta

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from ..values import FormatError, ensure

MIN_TIME = -62135596800_000000
MAX_TIME = 253402300799_999999
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_WHEN = re.compile(r"\d{4}-\d\d-\d\d([T ]([01]\d|2[0-3]):\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:[0-5]\d)?)?", re.ASCII)


def from_utf8(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        raise FormatError("the text is not UTF-8") from None


def base32(data: bytes) -> str:
    return base64.b32encode(data).decode().rstrip("=").lower()


def parse_id(text: str) -> bytes:
    ensure(re.fullmatch("[a-zA-Z2-7]{51}[aqAQ]", text), f"{text!r:.100} is not 32 bytes in base32")
    return base64.b32decode(text + "====", casefold=True)


def from_base64(text: str) -> bytes:
    try:
        data = base64.b64decode(text)
    except ValueError:
        data = b""
    ensure(base64.b64encode(data).decode() == text, f"{text!r:.100} is not base64")
    return data


def signed_by(key: bytes, message: bytes, signature: bytes) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(key).verify(signature, message)
    except InvalidSignature:
        return False
    return True


def parse_when(when: str | date) -> tuple[int, int]:
    """Return the first and the last microsecond that a day or an instant covers."""
    if isinstance(when, date):
        ensure(not isinstance(when, datetime) or when.utcoffset() is not None, "a datetime needs a time zone")
        when = when.isoformat()
    try:
        ensure(_WHEN.fullmatch(when.upper()), "")
        instant = datetime.fromisoformat(when.upper())
    except ValueError:
        raise FormatError(f"{when!r:.100} is not a time: write 2026-09-25 or 2026-09-25T10:30:00Z") from None
    first = (instant.replace(tzinfo=instant.tzinfo or UTC) - _EPOCH) // _MICROSECOND
    last = first + 86_399_999_999 if len(when) == 10 else first
    ensure(first >= MIN_TIME and last <= MAX_TIME, f"{when} is outside the years 1 to 9999")
    return first, last


def format_time(time: int) -> str:
    text = (_EPOCH + time * _MICROSECOND).isoformat(timespec="microseconds")
    return text.removesuffix("+00:00").rstrip("0").removesuffix(".") + "Z"
