"""Saving and loading systems and fitted models, in the format that the suffix names."""

from importlib import import_module
from pathlib import Path
from typing import Any

from mifuzzy.errors import MifuzzyError, first_few
from mifuzzy.files.atomic import replacing
from mifuzzy.files.data.options import FilePath
from mifuzzy.files.decoding import decode
from mifuzzy.files.models.formats import format_to_read, format_to_write
from mifuzzy.inference.record import FitRecord
from mifuzzy.inference.system import FuzzySystem
from mifuzzy.logic.syntax import MAX_TEXT_SIZE, check_rule_count

# The only classes that a model file can ask for, and their modules in `mifuzzy.estimators`.
_LEARNERS = {
    "AutoRuleClassifier": "auto",
    "FCMI": "fcmi",
    "FuzzyRuleClassifier": "rule_classifier",
    "MIMamdaniClassifier": "mi_mamdani",
    "NeuroFuzzyClassifier": "neuro_fuzzy",
    "NeuroFuzzyRegressor": "neuro_fuzzy",
}


def save(
    obj: Any,
    path: FilePath,
    *,
    dialect: str | None = None,
    precision: str | None = None,
    resolution: int | None = None,
) -> None:
    """Write a system or a fitted rule learner. If writing fails, an old file stays whole.

    Parameters
    ----------
    obj : FuzzySystem, or a fitted rule learner
    path : str or Path
        Ending in ``.toml`` for a model file, ``.fis`` for MATLAB's format, ``.fcl`` for the
        Fuzzy Control Language of IEC 61131-7, or ``.h`` for a C header. The header ``fan.h`` has
        ``fan_evaluate`` for a row, and ``fan_evaluate_bag`` and ``fan_explain`` for a bag.
    dialect : {"jfuzzylogic", "fuzzylite"}, optional
        Whose FCL to write. By default it is the first that can hold the system.
    precision : {"double", "float"}, optional
        The type of a header's numbers. By default it is double.
    resolution : int, optional
        The samples on which a header defuzzifies. By default they are the system's, or else 101,
        or more where an output set is narrow.

    Raises
    ------
    MifuzzyError
        Naming anything that the format cannot hold.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> fan = FuzzySystem(["heat"], ["speed"], "if heat is above 30 +- 5 then speed = 2*heat")
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save(fan, path := pathlib.Path(folder, "fan.toml"))
    ...     load_system(path) == fan
    True
    """
    options = {"dialect": dialect, "precision": precision, "resolution": resolution}
    if isinstance(obj, FuzzySystem):
        return save_parts(obj, None, path, **options)
    if not isinstance(getattr(obj, "record_", None), FitRecord):
        kind = type(obj).__name__
        raise MifuzzyError(
            f"This {kind} is not fitted. Call fit before saving it."
            if kind in _LEARNERS
            else f"save(obj, path) takes a FuzzySystem or a fitted rule learner "
            f"({', '.join(_LEARNERS)}), not a {kind}."
        )
    return save_parts(obj.system_, obj.record_, path, **options)


def save_parts(
    system: FuzzySystem, record: FitRecord | None, path: FilePath, **options: Any
) -> None:
    """Write what `load_parts` returns. Only a model file holds the record."""
    chosen = format_to_write(Path(path))
    options = {name: value for name, value in options.items() if value is not None}
    try:
        for name in options.keys() - chosen.options:
            raise MifuzzyError(f"There is no {name} to choose for {chosen.title}.")
        if "name" in chosen.options:
            options["name"] = Path(path).stem
        check_rule_count(len(system.rules))
        content = chosen.write(system, record, **options).encode()
        _check_size(content)
    except (MifuzzyError, UnicodeError) as error:
        raise MifuzzyError(f"Cannot write {path}. {error}") from None
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def load_system(path: FilePath, *, resolution: int | None = None) -> FuzzySystem:
    """Read the system in a model file, fitted or hand-written, or in a ``.fis`` or ``.fcl`` file.

    Parameters
    ----------
    path : str or Path
    resolution : int, optional
        Defuzzify on this many samples, not exactly. 101 gives MATLAB's answers.

    Examples
    --------
    >>> save(FuzzySystem(["heat"], ["fan"], "if heat is above 30 +- 5 then fan = 80"), "fan.toml")
    >>> load_system("fan.toml")(heat=35)
    {'fan': 80.0}
    """
    system = load_parts(path)[0]
    return system if resolution is None else system.replace(resolution=resolution)


def load_model(path: FilePath) -> Any:
    """Read a fitted rule learner. Its predictions follow the rules in the file, edited or not.

    Nothing in the file is run as code.

    Parameters
    ----------
    path : str or Path
        A file that `save` wrote from a fitted model.

    Examples
    --------
    >>> import mifuzzy as mf
    >>> bags, y = mf.datasets.make_concept_bags(random_state=0)
    >>> save(mf.AutoRuleClassifier().fit(bags, y), "model.toml")
    >>> load_model("model.toml").predict(bags).shape
    (150,)
    """
    system, record = load_parts(path)
    if record is None:
        raise MifuzzyError(f"{path} holds a system, not a fitted model. Open it with load_system.")
    if record.estimator not in _LEARNERS:
        raise MifuzzyError(
            f"{path} names the estimator {record.estimator!r}, which is not one of "
            f"{first_few(_LEARNERS)}. Its rules can still be opened with load_system."
        )
    module = import_module(f"mifuzzy.estimators.{_LEARNERS[record.estimator]}")
    try:
        return getattr(module, record.estimator).restore(system, record)
    except MifuzzyError as error:
        raise MifuzzyError(f"Cannot load {path}. {error}") from None


def load_parts(path: FilePath) -> tuple[FuzzySystem, FitRecord | None]:
    """Read a file's system, and the record of its fit if it has one, without scikit-learn."""
    try:
        return format_to_read(Path(path)).read(_read_text(Path(path).expanduser()))
    except OSError as error:
        raise MifuzzyError(f"Cannot load {path}: {error.strerror or error}.") from None
    except MifuzzyError as error:
        raise MifuzzyError(f"Cannot load {path}. {error}") from None


def _read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(MAX_TEXT_SIZE + 1)
    _check_size(content)
    return decode(content).replace("\r\n", "\n").replace("\r", "\n")


def _check_size(content: bytes) -> None:
    if len(content) > MAX_TEXT_SIZE:
        raise MifuzzyError(f"It is larger than the limit of {MAX_TEXT_SIZE // 10**6} MB.")
