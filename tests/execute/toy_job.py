"""A job without physics, which leaves a mark for every unit that it computes."""

import os
import signal
import time
import uuid
from pathlib import Path

import numpy as np

from jetsmith.execute import Failure, Job, Unit


class Squares(Job):
    kind = "squares"

    def __init__(self, marks, count=12, *, offset=0, faults=None, pause=0.0, length=100):
        self.marks, self.count, self.faults, self.pause = Path(marks), count, faults or {}, pause
        self.marks.mkdir(exist_ok=True)
        self.recipe = {"offset": offset, "length": length}

    @property
    def description(self):
        return {"count": self.count}

    def plan(self, shard, pool):
        return shard.take([Unit(number) for number in range(self.count)])

    def compute(self, task, threads):
        first_try = task not in self.computed()
        (self.marks / f"{task}-{os.getpid()}-{uuid.uuid4().hex}").touch()
        time.sleep(self.pause)
        fault = self.faults.get(task)
        if fault == "raise":
            raise ValueError(f"unit {task} is bad")
        if fault == "die" or (fault == "die once" and first_try):
            os.kill(os.getpid(), signal.SIGKILL)
        if fault == "fail":
            return Failure(f"unit {task} failed")
        noise = np.random.default_rng(task).random(self.recipe["length"])
        return {"values": task**2 + self.recipe["offset"] + noise}

    @staticmethod
    def assemble(description, results, path):
        with path.open("wb") as file:
            for _, result in results:
                file.write(result["values"].tobytes())
        return [failure.message for _, failure in results.failures()]

    def computed(self):
        return sorted(int(mark.name.split("-")[0]) for mark in self.marks.iterdir())

    def processes(self):
        return {int(mark.name.split("-")[1]) for mark in self.marks.iterdir()}

    def expected(self):
        length, offset = self.recipe["length"], self.recipe["offset"]
        return b"".join(
            (n**2 + offset + np.random.default_rng(n).random(length)).tobytes()
            for n in range(self.count)
        )
