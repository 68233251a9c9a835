"""Work on a `concurrent.futures` executor: in order, with few tasks in flight, and one copy of a model to a worker."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from kgask import _native
from kgask.errors import ModelFileError

Task = TypeVar("Task")
Result = TypeVar("Result")

MOST_IN_FLIGHT = 256
LOADING = threading.Lock()


def in_order(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: Executor | None
) -> Iterator[tuple[Task, Result]]:
    """Each task with its result. `Executor.map` would take all tasks at once, and keep all results."""
    if executor is None:
        yield from ((task, work(task)) for task in tasks)
        return
    # A Dask client is taken for its executor.
    submit = getattr(executor, "get_executor", lambda **_: executor)(pure=False).submit
    pending: deque[tuple[Task, Future[Result]]] = deque()
    try:
        for task in tasks:
            pending.append((task, submit(work, task)))
            while pending and (len(pending) >= MOST_IN_FLIGHT or pending[0][1].done()):
                yield pending[0][0], pending.popleft()[1].result()
        while pending:
            yield pending[0][0], pending.popleft()[1].result()
    finally:
        for _, future in pending:
            future.cancel()


@dataclass(frozen=True)
class SavedModel:
    """A model's file, with the checksum at its end."""

    path: str
    checksum: bytes

    @classmethod
    def at(cls, path: str | os.PathLike[str]) -> "SavedModel":
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - 4))
            return cls(os.path.abspath(path), file.read())

    def is_there(self) -> bool:
        return os.path.isfile(self.path) and self == SavedModel.at(self.path)


@lru_cache(maxsize=2)
def loaded(saved: SavedModel) -> _native.Model:
    if not saved.is_there():
        raise ModelFileError(
            f"{saved.path}: a worker finds another file there, or none; save the model where all can read it"
        )
    return _native.Model.load(saved.path)


def ask_saved(saved: SavedModel, request: str, tasks: list[Any]) -> list[tuple[bool, str]]:
    with LOADING:
        model = loaded(saved)
    return model.ask_many(tasks, request)
