"""The worker's side of `tune` (docs/reference/tuning.md). Put a subclass of `Tuning` before the worker's class.

A candidate is an ordinary job whose config has a schedule, so the oracle, blame and `replay` work on it unchanged.
"""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from graftsmith_worker import Header, Job, Program, Worker, read_job

SCHEDULE, HARDWARE, FOCUS = "tune.schedule", "tune.hardware", "tune.focus"
VERSION = 1  # of best.json
LEAST_RUNS, LEAST_SECONDS = 3, 0.015
RESOLUTION = 2e-4  # what is shorter is timed in a loop

Timer = Callable[[float], float]  # from a cut-off to the seconds of one run


def fastest(run: Callable[[], object], cores: int, cutoff: float = math.inf) -> float:
    """The least time of a few runs: CPU time on one core, else wall time. A long run above the cut-off is the last."""
    clock = time.process_time if cores == 1 else time.perf_counter
    least, spent, runs, loop = math.inf, 0.0, 0, 1
    while runs < LEAST_RUNS or spent < LEAST_SECONDS:
        start = clock()
        for _ in range(loop):
            run()
        elapsed = max(clock() - start, 1e-9)
        least, spent, runs = min(least, elapsed / loop), spent + elapsed, runs + 1
        if least > max(cutoff, LEAST_SECONDS):
            break
        loop *= 4 if elapsed < RESOLUTION else 1
    return least


@dataclass
class Candidate:
    """The job, with what `tune` added to its config taken out and read."""

    job: Job
    hardware: dict[str, Any]
    schedule: dict[str, Any]  # by part: a kernel's name, or "session"
    focus: str | None  # the part to time; None for the whole model

    @staticmethod
    def of(job: Job) -> Candidate:
        rest = {key: value for key, value in job.config.items() if key not in (SCHEDULE, HARDWARE, FOCUS)}
        hardware, schedule = json.loads(job.config[HARDWARE]), json.loads(job.config[SCHEDULE])
        return Candidate(replace(job, config=rest), hardware, schedule, job.config.get(FOCUS))


class Tuning(Worker):
    def survey(self, candidate: Candidate) -> Header:
        """What there is to tune: "hardware", with what the compiler knows filled in, and "kernels" if it has any."""
        raise NotImplementedError

    def build(self, candidate: Candidate) -> tuple[Program, Timer]:
        """Raise `Unsupported` if the compiler refuses the schedule."""
        raise NotImplementedError

    def export(self, candidate: Candidate) -> tuple[Header, str]:
        """The contents of best.json, and of an apply.py that needs the compiler alone."""
        raise NotImplementedError

    def reproduce(self, candidate: Candidate, tolerances: dict[str, float]) -> str | None:
        return None

    def compile(self, job: Job) -> Program:
        if job.optimise and SCHEDULE in job.config:
            return self.build(Candidate.of(job))[0]
        return super().compile(job)

    def reproducer(self, job: Job, tolerances: dict[str, float]) -> str | None:
        if SCHEDULE in job.config:
            return self.reproduce(Candidate.of(job), tolerances)
        return super().reproducer(job, tolerances)

    def answer(self, request: Header, blobs: list[bytes]) -> tuple[Header, list[bytes]]:
        if request["request"] not in ("tune.survey", "tune.time", "tune.export"):
            return super().answer(request, blobs)
        candidate = Candidate.of(read_job(request, blobs))
        if request["request"] == "tune.survey":
            return self.survey(candidate), []
        if request["request"] == "tune.export":
            schedule, script = self.export(candidate)
            return {"schedule": {"version": VERSION} | schedule, "script": script}, []
        # Schedules take turns, so that a change in the machine's load hits them all.
        timers = [self.build(replace(candidate, schedule=schedule))[1] for schedule in request["schedules"]]
        rounds = [[timer(request.get("cutoff", math.inf)) for timer in timers] for _ in range(request["rounds"])]
        return {"times": [min(times) for times in zip(*rounds, strict=True)]}, []
