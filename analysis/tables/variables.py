"""The tables among the variables that MATLAB or R saved. Nothing in such a file is run."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError

SUFFIXES = (".mat", ".rda", ".rdata", ".rds")
Tables = Iterator[tuple[str, pd.DataFrame]]


def read_variables(path: Path, content: bytes) -> dict[str, pd.DataFrame]:
    """Each table by its name, such as "results.trials". A matrix's columns are 1, 2 and so on."""
    matlab = path.suffix.lower() == ".mat"
    try:
        with warnings.catch_warnings():
            # The readers warn of each class that they take as a plain list or table.
            warnings.simplefilter("ignore")
            saved = _from_matlab(content) if matlab else _from_r(content, path.suffix.lower())
            tables = dict(_tables("", saved))
    except MemoryError:
        raise
    except Exception as error:  # Neither reader has one type of error for a damaged file.
        kind = "MATLAB file; save it with save(..., '-v7')" if matlab else "R data file"
        raise InputError(f"{path}: not a readable {kind}") from error
    if not tables:
        advice = " A MATLAB table can be saved with table2struct or writetable." if matlab else ""
        raise InputError(
            f"{path} holds no table: no matrix, data frame, or vectors of equal length.{advice}"
        )
    return {name or path.stem: table for name, table in tables.items()}


def _from_matlab(content: bytes) -> dict[str, Any]:
    from scipy.io import loadmat

    saved = loadmat(io.BytesIO(content), simplify_cells=True)
    return {name: value for name, value in saved.items() if not name.startswith("__")}


def _from_r(content: bytes, suffix: str) -> Any:
    from rdata import conversion, parser

    def with_levels(columns: Any, attributes: Mapping[str, Any]) -> pd.DataFrame:
        """R MLDS keeps ranks in the table, and their values in an attribute."""
        table: Any = conversion.DEFAULT_CLASS_MAP["data.frame"](columns, attributes)
        if (levels := attributes.get("stimulus")) is None:
            return table
        ranks = table.filter(regex="^S[1-4]$")
        return table.assign(**{name: levels[ranks[name].to_numpy(int) - 1] for name in ranks})

    known = {**conversion.DEFAULT_CLASS_MAP, "mlds.df": with_levels, "mlbs.df": with_levels}
    parsed = parser.parse_data(content, extension=".rds" if suffix == ".rds" else ".rda")
    # A saved workspace is a chain of variables. Its functions are no tables, and fail to convert.
    link = parsed.object
    while link.info.type is parser.RObjectType.LIST:
        variable, link = link.value
        if variable.info.type is parser.RObjectType.CLO:
            variable.info.type = parser.RObjectType.NILVALUE
    return conversion.convert(parsed, known)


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
    elif np.ndim(value) == 2 and np.size(value):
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
        if getattr(value, "ndim", None) == 1 and all(map(_is_cell, value)):
            column = [cell if np.isscalar(cell) else None for cell in value]
            by_length.setdefault(len(value), {})[str(key)] = column
        else:
            listed = list(value) if getattr(value, "ndim", None) == 1 else value
            yield from _tables(f"{name}.{key}".lstrip("."), listed)
    found = {size: part for size, part in by_length.items() if size > 1 and len(part) > 1}
    for size, columns in found.items():
        # Psychtoolbox's QUEST pads its vectors with zeros beyond its trialCount.
        table = pd.DataFrame(columns | single).iloc[: int(single.get("trialCount", size))]
        yield from _tables(name if len(found) == 1 else f"{name}[{size}]", table)


def _is_cell(value: Any) -> bool:
    return not isinstance(value, Mapping | list) and np.size(value) <= 1
