"""Runs, and a decorator that records a tool's calls as their steps."""

import asyncio
import dataclasses
import functools
import inspect
import uuid
from collections.abc import Callable, Collection, Mapping
from contextvars import ContextVar
from typing import Any, ParamSpec, Self, TypeVar, Unpack, cast

from .api import AddStepRequestRest, StartRunRequestRest
from .client import Docket
from .values import MAX_DEPTH, FormatError, format_value

P = ParamSpec("P")
T = TypeVar("T")

_current: ContextVar[tuple["Run", ...]] = ContextVar("docket_runs", default=())


class Run:
    """A run whose steps you report. Inside `with`, it takes the calls of recorded tools, and ends on leaving."""

    def __init__(self, docket: Docket, item: str, **request: Unpack[StartRunRequestRest]) -> None:
        self.docket = docket
        self.start = docket.call("run/start", item=item, **request)["run"]
        self.token: str | None = None
        """The token that stands for the run, once it has ended."""

    def step(self, **step: Unpack[AddStepRequestRest]) -> str:
        """Add a step, and return its token."""
        return self.docket.call("run/step", run=self.start, **step)["token"]

    def end(self, result: object = ...) -> str:
        """End the run. The result becomes the value of its token."""
        request: dict[str, Any] = {} if result is ... else {"result": result}
        self.token = self.docket.call("run/end", run=self.start, **request)["token"]
        return self.token

    def __enter__(self) -> Self:
        self._entered = _current.set((self, *_current.get()))
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        _current.reset(self._entered)
        if self.token is None:
            self.end(... if error is None else {"error": type(error).__name__})


class _Call:
    """One call of a tool. Its start is durable before the tool runs."""

    def __init__(self, docket: Docket, name: str, arguments: object) -> None:
        open_run = next((run for run in _current.get() if run.docket is docket), None)
        self._run, self._alone = open_run or Run(docket, name), open_run is None
        self._step: dict[str, Any] = {"name": name, "call": uuid.uuid4().hex, "input": arguments}
        self._run.step(type="call", **self._step)

    def finish(self, status: str, output: object) -> None:
        self._run.step(type="result", status=status, output=_plain(output), **self._step)
        if self._alone:
            self._run.end()


def recorded(
    docket: Docket, *, name: str | None = None, omit: Collection[str] = ()
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """Record each call of a function or a coroutine function, and then its result or its exception.

    The steps go to the innermost `with Run(...)` on the same Docket, or else to a run of their own. The parameters in
    `omit` are left out. If the call cannot be recorded, the tool does not run.
    """

    def decorate(tool: Callable[P, T]) -> Callable[P, T]:
        if inspect.isgeneratorfunction(tool) or inspect.isasyncgenfunction(tool):
            raise TypeError("a generator has no one result to record")
        signature = inspect.signature(tool)
        if unknown := set(omit) - signature.parameters.keys():
            raise TypeError(f"{tool.__name__} has no parameter {min(unknown)!r} to omit")

        def begin(*args: Any, **kwargs: Any) -> _Call:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            arguments = {key: value for key, value in bound.arguments.items() if key not in (*omit, "self", "cls")}
            return _Call(docket, name or tool.__name__, _plain(arguments))

        @functools.wraps(tool)
        def call(*args: P.args, **kwargs: P.kwargs) -> T:
            begun = begin(*args, **kwargs)
            try:
                output = tool(*args, **kwargs)
            except BaseException as error:
                begun.finish("error", repr(error))
                raise
            begun.finish("ok", output)
            return output

        @functools.wraps(tool)
        async def await_call(*args: P.args, **kwargs: P.kwargs) -> Any:
            begun = await asyncio.to_thread(begin, *args, **kwargs)
            try:
                output = await cast(Any, tool(*args, **kwargs))
            except BaseException as error:
                await asyncio.to_thread(begun.finish, "error", repr(error))
                raise
            await asyncio.to_thread(begun.finish, "ok", output)
            return output

        return cast(Callable[P, T], await_call) if inspect.iscoroutinefunction(tool) else call

    return decorate


def _plain(value: Any, ancestors: tuple[int, ...] = ()) -> object:
    """Return a copy of value as JSON. What has no JSON form becomes its repr."""
    if id(value) in ancestors or len(ancestors) == MAX_DEPTH - 1:
        return "..."
    inside = (*ancestors, id(value))
    if not isinstance(value, type):
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
        elif hasattr(type(value), "model_dump"):  # Pydantic
            value = value.model_dump()
    if isinstance(value, Mapping) and all(isinstance(key, str) and key.isprintable() for key in value):
        return {key: _plain(each, inside) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each, inside) for each in value]
    try:
        format_value(value, max_depth=0)
    except FormatError:
        return repr(value).encode(errors="backslashreplace").decode()
    return value
