"""Opens an ONNX Runtime session with the settings from `graftsmith tune`. It needs onnxruntime alone.

session = open_session("model.onnx", json.load(open("best.json")))
"""

from typing import Any

import onnxruntime as ort


def configure(options: Any, settings: dict[str, Any]) -> None:
    """A name with a dot is a config entry; any other is an attribute of SessionOptions."""
    for name, value in settings.items():
        if "." in name:
            options.add_session_config_entry(name, str(value))
        else:
            setattr(options, name, getattr(type(getattr(options, name)), value) if isinstance(value, str) else value)


def open_session(model: str | bytes, tuned: dict[str, Any]) -> Any:
    if tuned["version"] > 1:
        raise ValueError(f"the settings have version {tuned['version']}, which is newer than this script reads")
    options = ort.SessionOptions()
    configure(options, tuned["options"])
    for library in tuned.get("libraries", []):
        options.register_custom_ops_library(library)
    return ort.InferenceSession(
        model,
        options,
        providers=["CPUExecutionProvider"],
        disabled_optimizers=set(tuned["disabled"]),
        enable_fallback=0,
    )
