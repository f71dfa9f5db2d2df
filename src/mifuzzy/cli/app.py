"""The list of commands."""

from collections.abc import Callable

from cyclopts import App, Parameter

from mifuzzy import __version__
from mifuzzy.cli import cluster, convert, demo, evaluate, fit, plot, predict, rules, tune

app = App(
    name="mifuzzy",
    help="Learn readable fuzzy rules from data labelled by the bag. Try `mifuzzy demo` first.",
    version=__version__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_none",
    print_error=False,
    exit_on_error=False,
    suppress_keyboard_interrupt=False,
)

_COMMANDS: tuple[Callable[..., None], ...] = (
    fit.fit,
    predict.predict,
    rules.rules,
    evaluate.evaluate,
    cluster.cluster,
    plot.plot,
    tune.tune,
    convert.convert,
    demo.demo,
)
for position, command in enumerate(_COMMANDS):
    app.command(command, sort_key=position, help_format="markdown")
