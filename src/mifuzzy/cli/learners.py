"""The options that `fit` and `evaluate` share, and the estimators that they describe."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

import mifuzzy
from mifuzzy.cli.options import Flag, Running, Training, option_group, split_names
from mifuzzy.errors import MifuzzyError, first_few, suggest

if TYPE_CHECKING:
    pass

ModelName = Literal[
    "auto", "mi-mamdani", "neuro-fuzzy", "neuro-fuzzy-regressor", "fcmi", "cluster-rules"
]
_BOOLEANS = {"True": "true", "False": "false"}
_ESTIMATORS = {
    "auto": "AutoRuleClassifier",
    "mi-mamdani": "MIMamdaniClassifier",
    "neuro-fuzzy": "NeuroFuzzyClassifier",
    "neuro-fuzzy-regressor": "NeuroFuzzyRegressor",
    "fcmi": "FCMI",
    "cluster-rules": "FuzzyRuleClassifier",
}


@option_group("Learning", 4)
@dataclass(frozen=True, kw_only=True)
class Learning:
    """How rules are learned.

    Parameters
    ----------
    n_rules
        The most rules. By default it is chosen on bags held out from the training set.
    max_conditions
        The most conditions in a rule, by default chosen in the same way.
    n_terms
        Neuro-fuzzy: share this many named terms (low, medium, high) among all the rules.
    init
        Neuro-fuzzy: start from the rules in this .toml or .fis file.
    two_stage
        MI-Mamdani: the paper's method alone, without tuning the rules on the labels.
    rising
        Features that can only raise the prediction, or the probability of the positive class.
    falling
        Features that can only lower it.
    balanced
        Weigh the classes equally, however rare one is.
    settings
        Any other option of the Python estimator, as NAME=VALUE. It may be repeated.
    seed
        The same seed gives the same folds and the same rules.
    """

    n_rules: int | Literal["auto"] | None = None
    max_conditions: int | Literal["auto"] | None = None
    n_terms: int | None = None
    init: Path | None = None
    two_stage: Flag = False
    rising: list[str] | None = None
    falling: list[str] | None = None
    balanced: Flag = False
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None
    seed: int = 0

    def estimators(
        self,
        names: Sequence[str] | None,
        training: Training,
        running: Running,
        pos_label: Any = None,
    ) -> dict[str, Any]:
        """Return a checked estimator for each name, with those of the options that it has.

        Without names, it is the first learner that has every option given.
        """
        from mifuzzy.estimators.options import check_options

        built = {name: _new(name) for name in names or [self._first_taker()]}
        for estimator in built.values():
            estimator.set_params(
                random_state=self.seed, missing=training.missing, n_jobs=running.jobs
            )
            if "pos_label" in estimator.get_params():
                estimator.set_params(pos_label=pos_label)
        for flag, options, value in self._given():
            takers = [(e, o) for e in built.values() for o in options if o in e.get_params()]
            if not takers:
                known = [option for n in names or _ESTIMATORS for option in _new(n).get_params()]
                hint = suggest(options[0], known) if flag.startswith("--set") else ""
                raise MifuzzyError(
                    f"{flag} is not an option of {' or '.join(built)}."
                    + (hint or " Leave it out, or choose another --model.")
                )
            for estimator, option in takers:
                estimator.set_params(**{option: value})
        for estimator in built.values():
            check_options(estimator)
        return built

    def _first_taker(self) -> str:
        wanted = [set(options) for _, options, _ in self._given()]
        takers = (n for n in _ESTIMATORS if all(own & set(_new(n).get_params()) for own in wanted))
        return next(takers, next(iter(_ESTIMATORS)))

    def _directions(self) -> dict[str, int] | None:
        rising, falling = (
            dict.fromkeys(split_names(self.rising, None), 1),
            dict.fromkeys(split_names(self.falling, None), -1),
        )
        if both := rising.keys() & falling.keys():
            raise MifuzzyError(f"{first_few(sorted(both))} cannot be both --rising and --falling.")
        return rising | falling or None

    def _given(self) -> list[tuple[str, tuple[str, ...], Any]]:
        """List each option that was given, what estimators call it, and its value."""
        given: list[tuple[str, tuple[str, ...], Any]] = [
            ("--n-rules", ("n_rules", "n_concepts"), self.n_rules),
            ("--max-conditions", ("max_conditions",), self.max_conditions),
            ("--n-terms", ("n_terms",), self.n_terms),
            ("--init", ("init",), self.init and mifuzzy.load_system(self.init)),
            ("--two-stage", ("tune",), False if self.two_stage else None),
            ("--rising or --falling", ("monotonic_cst",), self._directions()),
            ("--balanced", ("class_weight",), "balanced" if self.balanced else None),
        ]
        for setting in self.settings or ():
            name, equals, text = (part.strip() for part in setting.partition("="))
            if not equals:
                raise MifuzzyError(f"--set takes NAME=VALUE, not {setting!r}.")
            given.append((f"--set {name}", (name.replace("-", "_"),), _typed(text)))
        return [entry for entry in given if entry[2] is not None]


def _new(name: str) -> Any:
    return getattr(mifuzzy, _ESTIMATORS[name])()


def _typed(text: str) -> Any:
    """Read a number or a boolean as such, and leave anything else as text."""
    try:
        return tomllib.loads(f"value = {_BOOLEANS.get(text, text)}")["value"]
    except tomllib.TOMLDecodeError:
        return text
