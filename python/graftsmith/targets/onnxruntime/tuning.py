"""`tune` on ONNX Runtime: opens a session with the options and the pass set that Graftsmith sends, and times it."""

import inspect
from dataclasses import replace

import onnxruntime as ort

from graftsmith.targets.onnxruntime import tuning_apply as applying
from graftsmith.targets.onnxruntime.session import FATAL
from graftsmith_tuning import VERSION, Candidate, Timer, Tuning, fastest
from graftsmith_worker import CUSTOM_OPS, Header, Program, Unsupported, flatten

OPENING = "\n    session = ort.InferenceSession("  # in a finding's repro.py


def _settings(candidate: Candidate) -> Header:
    chosen = candidate.schedule.get("session", {})
    options = {"intra_op_num_threads": candidate.hardware["cores"]} | candidate.job.config | chosen.get("options", {})
    disabled = [*chosen.get("disabled", []), *candidate.job.disabled]
    return {"version": VERSION, "options": options, "disabled": disabled, "libraries": list(CUSTOM_OPS)}


class SessionTuning(Tuning):
    def survey(self, candidate: Candidate) -> Header:
        if "cpu" in candidate.hardware:
            raise Unsupported("ONNX Runtime picks its kernels for the processor that it runs on, and takes no 'cpu'")
        return {"hardware": candidate.hardware}

    def build(self, candidate: Candidate) -> tuple[Program, Timer]:
        settings = _settings(candidate)
        try:
            applying.configure(ort.SessionOptions(), settings["options"])
        except (AttributeError, TypeError) as error:
            raise Unsupported(f"no such session option: {error}") from None
        settings["options"]["log_severity_level"] = FATAL
        session, feeds = applying.open_session(candidate.job.model, settings), candidate.job.feeds()
        names = [output.name for output in session.get_outputs()]
        return (
            lambda: [tensor for pair in zip(names, session.run(None, feeds), strict=True) for tensor in flatten(*pair)],
            lambda cutoff: fastest(lambda: session.run(None, feeds), candidate.hardware["cores"], cutoff),
        )

    def export(self, candidate: Candidate) -> tuple[Header, str]:
        return {"onnxruntime": ort.__version__} | _settings(candidate), inspect.getsource(applying)

    def reproduce(self, candidate: Candidate, tolerances: dict[str, float]) -> str | None:
        settings = _settings(candidate)
        script = self.reproducer(replace(candidate.job, config={}, disabled=settings["disabled"]), tolerances) or ""
        helper = f"{inspect.getsource(applying.configure)}\n\n"
        call = "\n    if optimise:"
        call += f"\n        configure(options, {settings['options']!r})"
        return script.replace("\ndef prepare(", f"\n{helper}def prepare(", 1).replace(OPENING, call + OPENING, 1)
