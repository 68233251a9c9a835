"""Results as rows, which convert to data frames."""

import html
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

if TYPE_CHECKING:
    import pandas
    import polars

SHOWN_ROWS = 40


class Tabular:
    """A result that has rows."""

    def to_table(self) -> "Table":
        """The rows, with no other package needed."""
        raise NotImplementedError

    def to_pandas(self) -> "pandas.DataFrame":
        """The rows as a pandas data frame."""
        import pandas

        table = self.to_table()
        return pandas.DataFrame(table.rows, columns=table.columns)

    def to_polars(self) -> "polars.DataFrame":
        """The rows as a Polars data frame."""
        import polars

        table = self.to_table()
        return polars.DataFrame(table.rows, schema=table.columns, orient="row", infer_schema_length=None)

    def _repr_html_(self) -> str:
        columns, rows, rest = self.to_table()._shown()
        lines = [("th", columns), *(("td", row) for row in rows)]
        body = "".join(
            "<tr>" + "".join(f'<{tag} style="text-align:left">{html.escape(cell)}</{tag}>' for cell in line) + "</tr>"
            for tag, line in lines
        )
        return f'<div class="tex2jax_ignore mathjax_ignore"><table>{body}</table>{rest}</div>'


class Table(Tabular, Sequence[dict[str, Any]]):
    """Rows with named columns. Each item is a dictionary.

    >>> table = Table(["id", "score"], [("a", 0.5), ("b", None)])
    >>> table[0], table.column("id")
    ({'id': 'a', 'score': 0.5}, ['a', 'b'])
    """

    def __init__(self, columns: Iterable[str], rows: Iterable[tuple[Any, ...]]) -> None:
        self.columns, self.rows = list(columns), list(rows)

    @classmethod
    def of(cls, columns: Sequence[str], records: Iterable[Mapping[str, Any]]) -> "Table":
        """The values that each record has for `columns`."""
        return cls(columns, (tuple(map(record.get, columns)) for record in records))

    def column(self, name: str) -> list[Any]:
        """The values of one column."""
        at = self.columns.index(name)
        return [row[at] for row in self.rows]

    def to_table(self) -> "Table":
        return self

    def __len__(self) -> int:
        return len(self.rows)

    @overload
    def __getitem__(self, at: int) -> dict[str, Any]: ...
    @overload
    def __getitem__(self, at: slice) -> "Table": ...
    def __getitem__(self, at: int | slice) -> "dict[str, Any] | Table":
        if isinstance(at, slice):
            return Table(self.columns, self.rows[at])
        return dict(zip(self.columns, self.rows[at], strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Table) and (self.columns, self.rows) == (other.columns, other.rows)

    def _shown(self) -> tuple[list[str], list[list[str]], str]:
        def text(value: Any) -> str:
            if isinstance(value, list):
                return ", ".join(map(str, value[:5])) + (", …" if len(value) > 5 else "")
            return "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)

        rest = f"… and {len(self) - SHOWN_ROWS:,} more rows" if len(self) > SHOWN_ROWS else ""
        return self.columns, [list(map(text, row)) for row in self.rows[:SHOWN_ROWS]], rest

    def __repr__(self) -> str:
        columns, rows, rest = self._shown()
        widths = [max(map(len, column)) for column in zip(columns, *rows, strict=True)]
        lines = ("  ".join(map(str.ljust, line, widths)).rstrip() for line in [columns, *rows])
        return "\n".join([*lines, rest]).rstrip()


class Summary(Tabular, Mapping[str, Any]):
    """The JSON that the command prints for the same job, as a mapping, with the command's table as its rows."""

    def __init__(self, values: dict[str, Any], table: Table) -> None:
        self._values, self._table = values, table

    def to_table(self) -> Table:
        return self._table

    def __getitem__(self, key: str) -> Any:
        return self._values[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return repr(self._table)
