"""A folder's index.csv, as spreadsheets save it."""

import csv
import io
from collections.abc import Collection
from pathlib import Path

from controller.common.errors import InputError

INDEX = "index.csv"


def read_index(path: Path, *required: str) -> list[tuple[int, dict[str, str]]]:
    """Each row's number and its cells, by column name in lower case. Absent cells are empty."""
    try:
        text = path.read_text("utf-8-sig")
        for separator in ",;\t":
            lines = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
            rows = enumerate(([cell.strip() for cell in line] for line in lines), 1)
            for _, cells in rows:
                header = [cell.lower() for cell in cells]
                if set(required) <= set(header):
                    return [(n, _named(header, row, path, n)) for n, row in rows if any(row)]
    except (UnicodeError, csv.Error) as error:
        raise InputError(f"{path}: save it as CSV in UTF-8 ({error})") from error
    columns = " and ".join(f"`{name}`" for name in required)
    raise InputError(f"{path}: expected CSV in UTF-8, with a row that names the columns {columns}")


def read_splits(path: Path, pictures: Collection[Path]) -> dict[Path, str]:
    """The split of each picture that the index names, in any case, with its extension or not."""
    stems = {picture.name.casefold(): picture.stem.casefold() for picture in pictures}
    splits: dict[str, str] = {}
    for number, row in read_index(path, "name", "split"):
        name, split = row["name"].casefold(), row["split"].casefold()
        if not (name and split):
            raise InputError(f"{path}, row {number}: no name or no split")
        if splits.setdefault(stems.get(name, name), split) != split:
            raise InputError(f"{path}, row {number}: {row['name']} is in two splits")
    return {each: splits[stem] for each in pictures if (stem := each.stem.casefold()) in splits}


def _named(header: list[str], row: list[str], path: Path, number: int) -> dict[str, str]:
    if any(row[len(header) :]):
        raise InputError(f"{path}, row {number}: more cells than there are columns")
    cells: dict[str, str] = {}
    for name, cell in zip(header, row + [""] * len(header), strict=False):
        if cells.setdefault(name, cell) != cell and name:
            raise InputError(f"{path}, row {number}: two columns are named `{name}`, and differ")
    return cells
