"""The variables in R's data files, without their code and their fitted models."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
from rdata import conversion, parser
from rdata.parser._parser import BYTECODE_SPECIAL_SET
from rdata.parser._xdr import ParserXDR

from ..errors import InputError
from .sheets import MAX_CELLS, check_length
from .spreadsheets import MAX_BYTES, check_size

MAX_TEXTS = 3_000_000
"""The parser takes about half a kilobyte for each cell of text."""
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_TEXT_HEADERS = b"\0\x04\0\x09", b"\0\0\x80\x09", b"\0\0\x40\x09", b"\0\0\0\x09\xff\xff\xff\xff"
"""What stands before a text in ASCII, UTF-8 or Latin-1, and what a missing one is."""
_CODE = {"CLO", "LANG", "ENV", "PROM", "BCODE", "EXTPTR", "WEAKREF", "S4", "EXPR"}
_OF_A_MODEL = {b"call", b"terms"}
"""A fitted model has one of these parts. Its copies of the data must not count again."""
_XDR = re.compile(rb"(RDX[23]\n)?X\n")
"""How R saves, unless it is asked for text."""
_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND = 24, 248, 250, 252
_HAS_ATTRIBUTES = 1 << 9
_OF_BYTECODE = {kind.value for kind in BYTECODE_SPECIAL_SET}


class _Parser(ParserXDR):
    """Reads as NULL what rdata has no type for. A fitted model holds such parts."""

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> parser.RObject:
        start = self.file.tell()
        flags = int.from_bytes(self.file.read(4))
        in_bytecode = info_int in _OF_BYTECODE
        if in_bytecode or (kind := flags & 255) not in (_RAW, _PACKAGE, _BASE_NAMESPACE, _UNBOUND):
            self.file.seek(start)
            return super().parse_R_object(reference_list, bytecode_rep_list, info_int)
        info = parser.RObjectInfo(parser.RObjectType.NILVALUE, False, False, False, 0, 0)
        nothing = parser.RObject(info, None, None)
        if kind == _RAW:
            self.file.seek(self.parse_int(), io.SEEK_CUR)
        elif kind == _PACKAGE:
            self.parse_int()
            self._parse_vector_value(reference_list, bytecode_rep_list)
            reference_list.append(nothing)
        if flags & _HAS_ATTRIBUTES:
            self.parse_R_object(reference_list, bytecode_rep_list)
        return nothing


def r_variables(path: Path, content: bytes) -> Any:
    while unpack := next((f for mark, f in _UNPACKERS.items() if content.startswith(mark)), None):
        content = unpack(io.BytesIO(content)).read(MAX_BYTES + 1)
        check_size(path, len(content))
    if sum(map(content.count, _TEXT_HEADERS)) > MAX_TEXTS:
        raise InputError(f"{path}: past the limit of {MAX_TEXTS:,} cells of text; use write.csv")
    suffix = ".rds" if path.suffix.lower() == ".rds" else ".rda"
    options: Any = {"expand_altrep": True, "altrep_constructor_dict": _ranges(path)}
    if start := _XDR.match(content):
        parsed = _Parser(memoryview(content)[start.end() :], **options).parse_all()
    else:
        parsed = parser.parse_data(content, extension=suffix, **options)
    _drop_code(parsed.object)
    known = {**conversion.DEFAULT_CLASS_MAP, "mlds.df": _with_levels, "mlbs.df": _with_levels}
    return conversion.convert(parsed, known)


def _ranges(path: Path) -> dict[bytes, Any]:
    """R saves 1:n as its two ends, so a small file may hold any number of values."""
    makers, lengths = dict(parser.DEFAULT_ALTREP_MAP), []

    def limited(make: Any) -> Any:
        def checked(state: parser.RObject) -> Any:
            lengths.append(int(state.value[0]))
            if sum(lengths) > MAX_CELLS:
                check_length(path, sum(lengths))
            return make(state)

        return checked

    return makers | {
        name: limited(makers[name]) for name in (b"compact_intseq", b"compact_realseq")
    }


def _drop_code(top: parser.RObject) -> None:
    """Functions, formulas and models become NULL. They are no tables, and fail to convert."""
    waiting = [top]
    while waiting:
        part = waiting.pop()
        if part.info.type.name in _CODE or (part.info.object and _is_model(part)):
            part.info.type, part.info.object = parser.RObjectType.NILVALUE, False
            part.attributes = part.value = None
        inner = part.value if part.info.type.name in ("LIST", "VEC") else ()
        waiting += filter(None, [*inner, part.attributes])


def _is_model(part: parser.RObject) -> bool:
    attributes, link = {}, part.attributes
    while link and link.info.type is parser.RObjectType.LIST and link.tag:
        value, name = link.value[0], (link.tag.referenced_object or link.tag).value.value
        if value.info.type is parser.RObjectType.STR:
            attributes[name] = {text.value for text in value.value}
        link = link.value[1]
    is_table = b"data.frame" in attributes.get(b"class", ())
    return not is_table and bool(_OF_A_MODEL & attributes.get(b"names", set()))


def _with_levels(columns: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
    """R MLDS keeps ranks in the table, and their values in an attribute."""
    table: Any = conversion.DEFAULT_CLASS_MAP["data.frame"](columns, attributes)
    if (levels := attributes.get("stimulus")) is None:
        return table
    ranks = table.filter(regex="^S[1-4]$")
    return table.assign(**{name: levels[ranks[name].to_numpy(int) - 1] for name in ranks})
