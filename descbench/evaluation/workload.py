"""From the receipts of a method's jobs to its workload."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from descbench.evaluation.results import StageCost, Workload
from descbench.execution.engine import Ledger
from descbench.meter import Cost
from descbench.method import Model
from descbench.plugin import Plugin


@dataclass(frozen=True)
class StageSummary:
    kind: str
    plugin: str
    measured: bool
    facts: dict[str, Any]


@dataclass(frozen=True)
class Usage:
    """What fitting on one fold and predicting its `n_test` samples took."""

    stages: dict[str, StageSummary]
    vector_length: int | None
    model_bytes: int
    fitting: Ledger
    predicting: Ledger
    n_test: int

    @staticmethod
    def of(model: Model, fitting: Ledger, predicting: Ledger, n_test: int) -> Usage:
        stages = {
            label: StageSummary(stage.kind, stage.name, getattr(stage, "measured", True), _plain(stage.facts()))
            for label, stage in model.stages.items()
        }
        length = model.pipeline.vector_length if model.pipeline else None
        return Usage(stages, length, _size(list(model.stages.values())), fitting, predicting, n_test)


def workload_of(folds: Sequence[Usage], run_id: str, fitted: bool) -> Workload:
    """Prediction costs are per test sample over all folds; fit time is that of one fit, averaged."""
    n_test = sum(fold.n_test for fold in folds)
    fitting = _totals([fold.fitting for fold in folds])
    predicting = _totals([fold.predicting for fold in folds])
    receipts = [item for fold in folds for ledger in (fold.fitting, fold.predicting) for item in ledger.items()]
    reused = {label for (run, _), receipt in receipts if run != run_id for label in receipt.costs}
    known = {label: stage for fold in reversed(folds) for label, stage in fold.stages.items()}
    stages = []
    for label in dict.fromkeys([*known, *predicting, *fitting]):
        # A reader may name parts of its own work, and augmentation is in no fitted model.
        kind = "reader" if label in predicting else "views" if label.startswith("augment/") else "fit"
        about = known.get(label, StageSummary(kind, label.rpartition("/")[2], True, {}))
        cost = predicting.get(label, Cost(ops=0.0))
        stages.append(
            StageCost(
                label,
                about.kind,
                about.plugin,
                None if cost.ops is None or not about.measured else cost.ops / n_test,
                1000 * cost.seconds / n_test if about.measured else None,
                fitting.get(label, Cost()).seconds / len(folds),
                about.facts,
                {name: total / count for name, (total, count) in cost.notes.items() if count},
                label in reused,
            )
        )
    return Workload(
        _sum([stage.ops_per_image for stage in stages]),
        _sum([stage.ms_per_image for stage in stages]),
        sum(stage.fit_seconds for stage in stages) if fitted else None,
        stages,
        folds[0].vector_length,
        max(fold.model_bytes for fold in folds),
        max((receipt.peak_bytes for _, receipt in receipts), default=None),
        " + ".join(sorted({receipt.hardware for _, receipt in receipts})),
    )


def _totals(ledgers: Sequence[Ledger]) -> dict[str, Cost]:
    totals: dict[str, Cost] = {}
    for receipt in (receipt for ledger in ledgers for receipt in ledger.values()):
        for label, cost in receipt.costs.items():
            totals.setdefault(label, Cost()).add(cost)
    return totals


def _sum(values: Sequence[float | None]) -> float | None:
    return None if None in values else sum(value or 0.0 for value in values)


def _size(value: Any) -> int:
    if isinstance(value, Plugin):
        return _size(value.state)
    if isinstance(value, dict | list | tuple):
        return sum(map(_size, value.values() if isinstance(value, dict) else value))
    return len(value) if isinstance(value, bytes | str) else int(getattr(value, "nbytes", 8))


def _plain(value: Any) -> Any:
    """As strict JSON."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    is_json = value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value))
    return value if is_json else str(value)
