"""Taking a chunk of samples through chains of steps, fused in small batches so that local rows never pile up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from descbench.flow import Flow, Step
from descbench.hashing import keyed_rng
from descbench.meter import charged_to, first_use
from descbench.runner import Chunk, Runner
from descbench.stages import Views

Chain = tuple[Step, ...]
BATCH_IMAGES = 32
CHUNK_IMAGES = 256


@dataclass(frozen=True)
class Thinning:
    quota: int
    seed: int


def n_views(chain: Chain) -> int:
    return next((step.stage.n_views for step in chain if isinstance(step.stage, Views)), 1)


def outputs(runner: Runner, chunk: Chunk, chains: Sequence[Chain], thinning: Thinning | None = None) -> list[Flow]:
    """Each chain's output for the chunk, resumed from its last checkpoint."""
    starts: list[Flow | None] = []
    tails = []
    for chain in chains:
        cuts = [at + 1 for at, step in enumerate(chain) if step.checkpoint]
        starts.append(runner.keep(_run_whole, chunk, chain[: cuts[-1]]) if cuts else None)
        tails.append(chain[cuts[-1] :] if cuts else chain)
    if not any(tails) and thinning is None:
        return [start for start in starts if start]
    return runner.call(run_chains, chunk, tails, starts, thinning)


def _run_whole(chunk: Chunk, chain: Chain) -> Flow:
    return run_chains(chunk, [chain], [None], None)[0]


def run_chains(
    chunk: Chunk, chains: Sequence[Chain], starts: Sequence[Flow | None], thinning: Thinning | None
) -> list[Flow]:
    """The job behind `outputs`. A chain begins at its start, or at the chunk's pixels if that is None."""
    crops = Flow(chunk.decoded()) if any(start is None for start in starts) else Flow()
    flows = [crops if start is None else start for start in starts]
    count = len(chunk.samples)
    size = max(1, BATCH_IMAGES // max(map(n_views, chains)))
    if first_use(tuple(repr(step.stage) for chain in chains for step in chain)):
        with charged_to(None):
            _run_batch(chains, flows, count, 0, 1)
    parts = []
    for first in range(0, count, size):
        batch = _run_batch(chains, flows, count, first, min(first + size, count))
        if thinning:
            batch = [flow.thinned(thinning.quota, keyed_rng(thinning.seed, chunk.digest, first)) for flow in batch]
        parts.append(batch)
    joined = []
    for chain, pieces in zip(chains, zip(*parts, strict=True), strict=True):
        with charged_to(chain[-1].label if chain else None):
            joined.append(Flow.join(pieces))
    return joined


def _run_batch(chains: Sequence[Chain], flows: Sequence[Flow], count: int, first: int, last: int) -> list[Flow]:
    done: dict[tuple[int, int], Flow] = {}
    results = []
    for chain, whole in zip(chains, flows, strict=True):
        views = len(whole) // count
        if (id(whole), 0) not in done:
            done[id(whole), 0] = whole.take(np.arange(first * views, last * views))
        flow = done[id(whole), 0]
        for step in chain:
            key = (id(flow), id(step))
            if key not in done:
                done[key] = step.run(flow)
            flow = done[key]
        results.append(flow)
    return results
