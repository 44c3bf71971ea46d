"""Tells graftsmith_record of each model for which a test opens an InferenceSession."""

import functools
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from onnxruntime import InferenceSession, SessionOptions


def _model_bytes(model: Any) -> bytes:
    """With its external data, if the onnx package is there to load it: tests seldom leave their files behind."""
    if not isinstance(model, str | os.PathLike):
        return bytes(model)
    try:
        import onnx
    except ImportError:
        return Path(model).read_bytes()
    return bytes(onnx.load(os.fspath(model)).SerializeToString())


def install(record: Callable[[bytes, Mapping[str, str]], None]) -> None:
    # SessionOptions cannot list its entries, so they are noted as they are added.
    configs: WeakKeyDictionary[Any, dict[str, str]] = WeakKeyDictionary()
    add_entry, open_session = SessionOptions.add_session_config_entry, InferenceSession.__init__

    def add_and_note(options: Any, key: str, value: str) -> None:
        add_entry(options, key, value)
        configs.setdefault(options, {})[key] = value

    @functools.wraps(open_session)
    def record_and_open(session: Any, path_or_bytes: Any, sess_options: Any = None, *more: Any, **named: Any) -> None:
        with suppress(Exception):  # A test of a bad model must get ONNX Runtime's error, not ours.
            record(_model_bytes(path_or_bytes), configs.get(sess_options, {}) if sess_options else {})
        open_session(session, path_or_bytes, sess_options, *more, **named)

    SessionOptions.add_session_config_entry = add_and_note
    InferenceSession.__init__ = record_and_open
