"""What the `sklearn` classifier and the `sklearn` encoder share: naming, fitting and keeping an estimator."""

import inspect
import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import descbench
from descbench_builtin.numerics.sklearn_state import SAVEABLE, UnlistedError, flatten, listed_class, rebuild


@dataclass(frozen=True)
class _Unsaveable:
    """An estimator as it is. Workers and the cache can carry this, but no model file can hold or make one."""

    estimator: Any

    @cached_property
    def digest(self) -> str:
        import cloudpickle

        return descbench.digest(cloudpickle.dumps(self.estimator))


class SklearnStage(descbench.Stage):
    """Any option that is not a parameter of the stage goes to the estimator, so that it can be swept too."""

    uses_labels = True
    needs: ClassVar[str]
    """The method that the estimator must have."""
    estimator: str = ""
    params: dict[str, Any] = descbench.param(
        {}, "The estimator's own parameters. They may also be given directly, like the stage's."
    )
    fitted_: Any
    version_: str

    def __init__(self, **values: Any) -> None:
        super().__init__(**{key: values.pop(key) for key in self.parameters() if key in values})
        # TOML has no null.
        self.params = {key: None if value == "none" else value for key, value in (self.params | values).items()}

    def validate(self) -> None:
        # Opening a model file validates too, and must not import a package that the file names.
        if not any("." in name for name, _ in _named(self.estimator, self.params)):
            self._unfitted()

    def unsaveable(self) -> str | None:
        for name, params in _named(self.estimator, self.params):
            if name not in SAVEABLE:
                return f"{name} cannot be saved without pickle. These can: {', '.join(sorted(SAVEABLE))}."
            if name == "KNeighborsClassifier" and params.get("algorithm", "brute") != "brute":
                return f"{name}'s search tree cannot be saved without pickle. Leave out its `algorithm`."
        return None

    def _unfitted(self) -> Any:
        estimator = _build(self.estimator, self.params)
        if not hasattr(estimator, self.needs):
            raise descbench.InputError(f"{self.estimator} has no `{self.needs}`, so it cannot be the {self.kind}.")
        return estimator

    def _fit(self, estimator: Any, values: descbench.Floats, labels: descbench.Ints, seed: int) -> None:
        import sklearn

        unseeded = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32)).fit(values.copy(), labels)
        self.version_ = sklearn.__version__
        vars(self).pop("_fitted", None)
        try:
            self.fitted_ = flatten(estimator)
        except UnlistedError:
            self.fitted_ = _Unsaveable(estimator)

    @cached_property
    def _fitted(self) -> Any:
        with descbench.charged_to(None):
            import sklearn

            if self.version_ != sklearn.__version__:
                raise descbench.InputError(
                    f"The estimator was fitted with scikit-learn {self.version_}, and this is {sklearn.__version__}. "
                    "Install that version, or train the model again."
                )
            return self.fitted_.estimator if isinstance(self.fitted_, _Unsaveable) else rebuild(self.fitted_)


def _short(name: str) -> str:
    return name.rpartition(".")[2] if name.startswith("sklearn.") else name


def _inner(value: object) -> tuple[str, dict[str, Any]] | None:
    """The name and the parameters of an estimator that is a parameter of another: a table with the key `use`."""
    if not isinstance(value, dict) or "use" not in value:
        return None
    return str(value["use"]), {key: item for key, item in value.items() if key != "use"}


def _named(name: str, params: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    yield _short(name), params
    for inner in filter(None, map(_inner, params.values())):
        yield from _named(*inner)


def _find(name: str) -> Any:
    from sklearn.utils import all_estimators

    if name in SAVEABLE:
        return listed_class(name)
    if "." in name:
        try:
            return pkgutil.resolve_name(name)
        except (ImportError, AttributeError, ValueError) as error:
            raise descbench.InputError(f"Cannot import the estimator {name}: {error}. Install its package.") from None
    known = dict(all_estimators(["classifier", "transformer"]))
    if name not in known:
        raise descbench.unknown("scikit-learn estimator", name, known, "For another package's, give its dotted path.")
    return known[name]


def _build(name: str, params: Mapping[str, Any]) -> Any:
    name = _short(name)
    kind = _find(name)
    accepted = inspect.signature(kind).parameters
    # The same neighbours as from a search tree, which could not be saved.
    arguments: dict[str, Any] = {"algorithm": "brute"} if name == "KNeighborsClassifier" else {}
    for key, value in params.items():
        if key not in accepted and "." not in name:
            raise descbench.unknown(f"parameter of {name}:", key, accepted)
        is_tuple = isinstance(value, list) and key in accepted and isinstance(accepted[key].default, tuple)
        arguments[key] = _build(*inner) if (inner := _inner(value)) else tuple(value) if is_tuple else value
    try:
        estimator = kind(**arguments)
        if "." not in name and hasattr(estimator, "_parameter_constraints"):
            estimator._validate_params()
    except (TypeError, ValueError) as error:
        raise descbench.InputError(f"{name}: {error}") from None
    return estimator
