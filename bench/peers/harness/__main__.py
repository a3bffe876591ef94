"""Times one library's peers for bench/main.lua, by the protocol in docs/measuring.md and with the
same loop as kalua's own rows."""

import gc
import importlib.util
import math
import os
import sys
import time
from pathlib import Path

PEERS = Path(__file__).resolve().parent.parent
SHORTEST_SAMPLE = 50e-6
FIRST_WARM_UP = 0.03


class Sampler:
    def __init__(self, run, wait, self_timed):
        self.run, self.wait, self.self_timed = run, wait, self_timed
        self.time(1)
        self.estimate = self.warm_up(FIRST_WARM_UP)

    def time(self, count):
        run, wait = self.run, self.wait
        if self.self_timed:
            return sum(run() for _ in range(count))
        start = time.perf_counter()
        for _ in range(count):
            run()
            wait()
        return time.perf_counter() - start

    def warm_up(self, seconds):
        deadline, fastest = time.perf_counter() + seconds, self.time(1)
        while time.perf_counter() < deadline:
            fastest = min(fastest, self.time(1))
        return fastest

    def sample(self, seconds):
        if self.estimate < seconds:
            self.estimate = self.warm_up(seconds / 4)
        batch = math.ceil(SHORTEST_SAMPLE / max(self.estimate, SHORTEST_SAMPLE / 1000))
        samples, deadline = [], time.perf_counter() + seconds
        while not samples or time.perf_counter() < deadline:
            samples.append(self.time(batch) / batch)
        return samples


class Worker:
    def start(self, name):
        # Last on the path, since a topic may share its name with one of Python's modules.
        sys.path = [*sys.path[1:], str(PEERS)]
        from harness import find, libraries

        self.find, self.library = find, getattr(libraries, name)()
        for topic in sorted(PEERS.glob("*.py")):
            specification = importlib.util.spec_from_file_location(f"peers.{topic.stem}", topic)
            specification.loader.exec_module(importlib.util.module_from_spec(specification))
        return "ready", self.library.description

    def prepare(self, name):
        run, self_timed = self.find(self.library, name)
        if not run:
            return "none", ""
        self.sampler = Sampler(run, self.library.wait, self_timed)
        wait_until_idle()
        return "ready", ""

    def time(self, seconds):
        samples = self.sampler.sample(float(seconds))
        wait_until_idle()
        return "samples", " ".join(f"{sample:.6g}" for sample in samples)

    def release(self, _):
        self.sampler = None
        gc.collect()
        return "ready", ""


def wait_until_idle():
    """The threads of OpenMP and OpenBLAS spin after their work, and would slow whoever is next."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(0.005)
        if time.process_time() - before < 0.001:
            return


def main():
    worker, replies = Worker(), os.fdopen(3, "w")

    def answer(request, value):
        try:
            word, detail = getattr(worker, request)(value)
        except Exception as error:
            word, detail = "failed", " ".join(f"{type(error).__name__}: {error}".split())
        print(word, detail, sep="\t", file=replies, flush=True)

    answer("start", sys.argv[1])
    for line in sys.stdin:
        request, value, *_ = line.rstrip("\n").split("\t") + [""]
        answer(request, value)


main()
