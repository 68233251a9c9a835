"""Results that have a text of their own, such as those of `describe` and `evaluate`."""

import html
import json
from typing import Any

from kgask._progress import warn
from kgask._table import Summary, Table


class Explored(Summary):
    """The command's JSON as a mapping, and its TSV as rows. Printing it shows the command's text."""

    def __init__(self, forms: dict[str, Any]) -> None:
        super().__init__(json.loads(forms["json"]), Table(forms["columns"], forms["rows"]))
        self._text = str(forms["text"])
        for warning in self.get("warnings", []):
            warn(warning)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return f'<pre class="tex2jax_ignore mathjax_ignore">{html.escape(self._text)}</pre>'
