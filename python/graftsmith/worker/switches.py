"""Switches for passes that are written in Python: a wrapper that can skip a pass, and notes when it acts."""

from collections.abc import Callable
from typing import Any

from graftsmith_worker import Job


class Switches:
    job: Job  # the one in hand

    def __init__(self) -> None:
        self.names: list[str] = []

    def note(self, name: str) -> None:
        if name not in self.job.fired:
            self.job.fired.append(name)

    def wrap(
        self,
        name: str,
        function: Callable[..., Any],
        skipped: Callable[..., Any] | None = lambda *_, **__: None,
        acted: Callable[[Any], Any] = lambda result: result is not None,
        state: Callable[..., Any] = lambda *_: None,
    ) -> Callable[..., Any]:
        """`skipped` stands in for the pass while it is off; with None, it cannot be switched off.

        The pass fires if it raises, if `acted` holds of its result, or if it changes the `state` of its arguments.
        """
        self.names += [] if name in self.names else [name]

        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            if skipped and name in self.job.disabled:
                return skipped(*arguments, **keywords)
            if not self.job.report_passes or name in self.job.fired:
                return function(*arguments, **keywords)
            before = state(*arguments)
            try:
                result = function(*arguments, **keywords)
            except Exception:
                self.note(name)
                raise
            if acted(result) or state(*arguments) != before:
                self.note(name)
            return result

        return wrapper
