"""A worker that takes external data without loading it. Its pass fails on a Gather, and says how much there is."""

from pathlib import Path

from graftsmith_worker import Description, Worker, serve


class Heavy(Worker):
    loads_external_data = True

    def describe(self):
        return Description("heavy", "0.1", passes=["Weigh"])

    def compile(self, job):
        if job.optimise and "Weigh" not in job.disabled and b"Gather" in job.model:
            files = Path(job.weights_folder).glob("*.data") if job.weights_folder else []
            raise ValueError(f"{sum(path.stat().st_size for path in files)} bytes of weights")
        return lambda: []


serve(Heavy())
