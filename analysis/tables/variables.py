"""The tables among the variables in a MATLAB, R or JSON file. Nothing in such a file is run."""

from __future__ import annotations

import io
import json
import warnings
import zlib
from collections.abc import Iterator, Mapping
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from .selection import counted
from .sheets import MAX_CELLS, check_length
from .spreadsheets import check_size

SUFFIXES = (".mat", ".rda", ".rdata", ".rds", ".json")
LEFT_OUT = "left out"
"""The key in a table's `attrs` of the words for values that are not in it."""
Tables = Iterator[tuple[str, pd.DataFrame]]

_KINDS = {".mat": "MATLAB file; save it with save(..., '-v7')", ".json": "JSON file"}
_MOST_COLUMNS = 10_000
"""A wider matrix is a sound or a picture."""
_MAT_HEADER, _MAT_COMPRESSED, _UNPACKED_AT_ONCE = 128, 15, 10_000


def read_variables(path: Path, content: bytes) -> dict[str, pd.DataFrame]:
    """Each table by its name, such as "results.trials". A matrix's columns are 1, 2 and so on."""
    suffix = path.suffix.lower()
    read = {".mat": _from_matlab, ".json": _from_json}.get(suffix, _from_r)
    try:
        with warnings.catch_warnings():
            # The readers warn of each class that they take as a plain list or table.
            warnings.simplefilter("ignore")
            tables = dict(_tables("", read(path, content)))
    except MemoryError:
        raise
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(f'{path}: ')}") from None
    except Exception as error:  # No reader has one type of error for a damaged file.
        why = f" ({error})" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(
            f"{path}: not a readable {_KINDS.get(suffix, 'R data file')}{why}"
        ) from error
    if not tables:
        advice = " A MATLAB table can be saved with table2struct or writetable." * (
            suffix == ".mat"
        )
        raise InputError(
            f"{path} holds no table: no matrix, data frame, or vectors of equal length.{advice}"
        )
    return {name or path.stem: table for name, table in tables.items()}


def _from_matlab(path: Path, content: bytes) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat

    size = 0
    for unpacked in _unpacked_sizes(content):
        check_size(path, size := size + unpacked)
    for name, shape, _ in whosmat(io.BytesIO(content)):
        if prod(shape) > MAX_CELLS:
            check_length(name, prod(shape))
    saved = loadmat(io.BytesIO(content), simplify_cells=True)
    return {name: value for name, value in saved.items() if not name.startswith("__")}


def _unpacked_sizes(content: bytes) -> Iterator[int]:
    """Those of a MAT-file's compressed variables, piece by piece, so that none is held whole."""
    order = {b"IM": "little", b"MI": "big"}.get(content[_MAT_HEADER - 2 : _MAT_HEADER])
    at = _MAT_HEADER
    while order in ("little", "big") and at < len(content):
        kind, size = (int.from_bytes(content[i : i + 4], order) for i in (at, at + 4))
        start, at = at + 8, min(at + 8 + size, len(content))
        if kind == _MAT_COMPRESSED:
            stream = zlib.decompressobj()
            for i in range(start, at, _UNPACKED_AT_ONCE):
                yield len(stream.decompress(content[i : min(i + _UNPACKED_AT_ONCE, at)]))
        elif not size:
            return


def _from_r(path: Path, content: bytes) -> Any:
    from .r_files import r_variables

    return r_variables(path, content)


def _from_json(_path: Path, content: bytes) -> Any:
    """jsPsych saves a list with an object for each trial. JATOS puts one such list on each line."""
    try:
        return _as_tables(json.loads(content))
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    return _as_tables([json.loads(line) for line in content.splitlines() if line.strip()])


def _as_tables(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _as_tables(item) for name, item in value.items()}
    if not isinstance(value, list) or not value:
        return value
    if not any(isinstance(item, dict | list) for item in value):
        return np.array(value, object)
    # A list of observers has a list of trials in each of its objects.
    if not all(isinstance(item, dict) for item in value) or all(map(_has_trials, value)):
        return list(map(_as_tables, value))
    check_length("a list", len(value))
    # With objects as its cells, an ID of 17 digits is not rounded to another's.
    return pd.DataFrame([dict(_flat(item)) for item in value], dtype=object)


def _has_trials(item: dict[str, Any]) -> bool:
    return any(
        isinstance(each, list) and each and isinstance(each[0], dict) for each in item.values()
    )


def _flat(item: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """The answer to a survey's question is the column "response.Q0"."""
    for name, value in item.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{above}{name}.")
        else:
            yield above + name, json.dumps(value) if isinstance(value, list) else value


def _tables(name: str, value: Any) -> Tables:
    if isinstance(value, pd.DataFrame):
        yield name, value.set_axis(pd.RangeIndex(1, len(value) + 1))
    elif isinstance(value, Mapping):
        yield from _in_struct(name, value)
    elif isinstance(value, list) and value:
        if all(isinstance(item, Mapping) for item in value):
            # One struct for each trial. MATLAB leaves [] in the fields of a trial with no answer.
            rows = [
                {key: cell for key, cell in item.items() if np.isscalar(cell)} for item in value
            ]
            if not (table := pd.DataFrame(rows)).empty:
                yield from _tables(name, table)
        for number, item in enumerate(value, 1):
            yield from _tables(f"{name}({number})", item)
    elif np.ndim(value) == 2 and np.size(value) and np.size(value, 1) <= _MOST_COLUMNS:
        check_length(name, *np.shape(value))
        yield from _tables(name, _matrix(value))


def _matrix(value: Any) -> pd.DataFrame:
    # R's matrices with column names come as xarray's.
    table = value.to_pandas() if hasattr(value, "to_pandas") else pd.DataFrame(value)
    if all(isinstance(name, str) for name in table):
        return table
    if all(isinstance(cell, str) for cell in table.iloc[0]):
        return table.iloc[1:].set_axis(table.iloc[0], axis=1)
    if table.dtypes.eq(object).any():
        table = table.map(lambda cell: cell if np.isscalar(cell) else None)
    return table.set_axis([str(i + 1) for i in range(table.shape[1])], axis=1)


def _in_struct(name: str, fields: Mapping[str, Any]) -> Tables:
    """Vectors of one length are a table, and the single values beside them hold for every row."""
    single: dict[str, Any] = {
        str(key): value for key, value in fields.items() if np.isscalar(value)
    }
    by_length: dict[int, dict[str, Any]] = {}
    for key, value in fields.items():
        if type(value) is np.ndarray and value.ndim == 1 and value.dtype.kind in "biuf":
            by_length.setdefault(len(value), {})[str(key)] = value
        elif getattr(value, "ndim", None) == 1 and all(map(_is_cell, value)):
            column = [cell if np.isscalar(cell) else None for cell in value]
            by_length.setdefault(len(value), {})[str(key)] = column
        else:
            listed = list(value) if getattr(value, "ndim", None) == 1 else value
            yield from _tables(f"{name}.{key}".lstrip("."), listed)
    left_out = _without_next_level(by_length) if "xCurrent" in single else {}
    found = {size: part for size, part in by_length.items() if size > 1 and len(part) > 1}
    for size, columns in found.items():
        check_length(name or "its vectors", size, len(columns) + len(single))
        table = pd.DataFrame(columns)
        if padding := _padding(table, single.get("trialCount")):
            table = table.iloc[:-padding]
            left_out[size] = f"{counted(padding, 'row')} of zeros beyond trialCount"
        table = table.assign(**single)
        table.attrs[LEFT_OUT] = left_out.get(size)
        yield from _tables(name if len(found) == 1 else f"{name}[{size}]", table)


def _without_next_level(by_length: dict[int, dict[str, Any]]) -> dict[int, str]:
    """Until its last trial, Palamedes has the next level at the end of `x`."""
    for size, columns in by_length.items():
        if "response" in columns and "x" in by_length.get(size + 1, ()):
            columns["x"] = by_length[size + 1].pop("x")[:-1]
            return {size: "the last value of x, a level that has no response yet"}
    return {}


def _padding(table: pd.DataFrame, trials: Any) -> int:
    """Psychtoolbox's QUEST fills its vectors up with zeros. Any other row is a trial."""
    if trials not in range(len(table)):
        return 0
    beyond = table.iloc[int(trials) :]
    return len(beyond) if (beyond == 0).all(axis=None) else 0


def _is_cell(value: Any) -> bool:
    return not isinstance(value, Mapping | list) and np.size(value) <= 1
