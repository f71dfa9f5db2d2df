"""The grammar of rule text: from characters to a tree, or to an error that shows the place."""

import re
from functools import cache
from itertools import accumulate

from lark import Lark, Tree, UnexpectedInput

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.rules import MAX_NESTING
from mifuzzy.logic.syntax import (
    ABRIDGED,
    CENTERED_SETS,
    HEDGE_WORDS,
    MAX_TEXT_SIZE,
    NAME,
    NUMBER,
    QUOTED,
    WORD,
    WORD_END,
    check_rule_count,
)

_RULES = r"""
text: (rule | declaration | inputs | operators | term)*

rule: [RULE_HEADING] IF quantifier? disjunction _THEN consequents [_USUAL_STRENGTH NUMBER]
?quantifier: SOME [_POOLED_BY NAME _CLOSE] -> some
    | _AT_LEAST NUMBER _INSTANCES -> at_least
    | _AT_LEAST NUMBER _PERCENT -> at_least_share
    | ON_AVERAGE -> on_average
?disjunction: conjunction (_OR conjunction)*
?conjunction: (CLAUSES | factor) (_AND quantifier? (CLAUSES | factor))*
?factor: clause | clause _OR_MISSING -> or_missing | CONSTANT
    | _OPEN disjunction _CLOSE -> group | _NOT factor -> negation
clause: NAME _IS (HEDGE | _POWER NUMBER _CLOSE)* (NAME | NUMBER | set)
consequents: (_NOTHING weight? | _consequent (_AND _consequent)*) rule_weight?
_consequent: (CLAUSES | clause | _OPEN clause _CLOSE | linear) weight?
linear: NAME _EQUALS FORMULA
weight: _WITH_WEIGHT NUMBER
rule_weight: _WITH_RULE_WEIGHT NUMBER

?set: CENTERED NUMBER _PLUS_MINUS NUMBER -> centered | CALL _values _CLOSE -> call
    | ONE_OF (NAME | NUMBER) (_COMMA (NAME | NUMBER))* _CLOSE -> one_of
_values: value (_COMMA value)*
?value: NAME | NUMBER | set | _OPEN_LIST _values? _CLOSE_LIST -> list

declaration: HEADING (NAME | NUMBER) (_COLON _options)?
inputs: _INPUTS NAME (_COMMA NAME)*
operators: _OPERATORS _COLON _options
term: _TERM NAME _COLON set
_options: option (_COMMA option)*
option: NAME value

%ignore /\s+|#[^\n]*/
"""

_CENTERED = f"(?i:{'|'.join(CENTERED_SETS)})"
_BEFORE_NUMBER = r"(?=\s+[-+.0-9])"
_PLUS_MINUS = r"(?:\+\/?-|±)"
_OR_MISSING = rf"(?i:or\s+missing){WORD_END}(?!\s+(?i:is)\b)"
_ONE_OF = r"(?i:one\s+of)\s*\("
RULE_HEADING = rf"""(?i:rule){WORD_END}(?:\s+[0-9]++\b)?[ \t]*+({QUOTED}|[^:\n"#]*+)\s*:"""

# The two usual kinds of clause. A run of them is one token, because each token is costly.
CLAUSE = (
    rf"({NAME})\s+(?i:is)\s+(?:({_CENTERED})\s+({NUMBER})\s*{_PLUS_MINUS}\s*({NUMBER})"
    rf"|(?!{_CENTERED}{_BEFORE_NUMBER}|{_ONE_OF})({NAME})(?!\s*\())(?!\s*{_OR_MISSING})"
)
SUMMAND = rf"(?:({NUMBER})(?:\s*\*\s*({NAME}))?|({NAME})(?:\s*\*\s*({NUMBER}))?)"


def _words(words: str) -> str:
    return "(?i:" + words.replace(" ", r"\s+") + ")" + WORD_END


# Each terminal's pattern and its name in errors. Of those that fit a state, the first one wins.
_TERMINALS = {
    "RULE_HEADING": (RULE_HEADING, ""),
    "IF": (_words("if"), "'if'"),
    "SOME": (_words("in some instance"), "'in some instance'"),
    "_AT_LEAST": (_words("in at least"), "'in at least'"),
    "ON_AVERAGE": (_words("on average"), "'on average'"),
    "_POOLED_BY": (r"\(\s*" + _words("pooled by"), ""),
    "_INSTANCES": (_words("instances?"), "'instances'"),
    "_PERCENT": (r"%\s*" + _words("of (?:the )?instances"), "'% of instances'"),
    "CLAUSES": (rf"{CLAUSE}(?:\s+(?i:and)\s+{CLAUSE}){{0,999}}", ""),
    "_IS": (_words("is"), "'is'"),
    "_AND": (_words("and"), "'and'"),
    "_OR_MISSING": (_OR_MISSING, ""),
    "_OR": (_words("or"), "'or'"),
    "_THEN": (_words("then"), "'then'"),
    "_NOT": (_words("not"), ""),
    "CONSTANT": (_words("always|never") + r"(?!\s+(?i:is)\b)", ""),
    "_NOTHING": (_words("nothing") + r"(?!\s*(?:=|(?i:is)\b))", ""),
    "HEDGE": (_words(HEDGE_WORDS), ""),
    "_POWER": (r"(?i:power)\s*\(", ""),
    "_WITH_WEIGHT": (_words("with weight"), "'with weight'"),
    "_WITH_RULE_WEIGHT": (_words("with rule weight"), ""),
    "_USUAL_STRENGTH": (_words("usual strength"), ""),
    "HEADING": (_words("system|input|output|decision|class"), ""),
    "_INPUTS": (_words("inputs"), ""),
    "_OPERATORS": (_words("operators"), ""),
    "_TERM": (_words("term"), ""),
    "ONE_OF": (_ONE_OF, ""),
    "CENTERED": (_CENTERED + _BEFORE_NUMBER, ""),
    "CALL": (rf"{WORD}\s*\(", "a set such as 'near 5 +- 2' or 'triangle(0, 5, 10)'"),
    "NAME": (NAME, "a name"),
    "_PLUS_MINUS": (_PLUS_MINUS, "'+-'"),
    "NUMBER": (NUMBER, "a number"),
    "FORMULA": (rf"[-+]?\s*{SUMMAND}(?:\s*[-+]\s*{SUMMAND})*", "a formula such as '2*x + 1'"),
    "_EQUALS": ("=", "'='"),
    "_OPEN": (r"\(", ""),
    "_CLOSE": (r"\)", "')'"),
    "_OPEN_LIST": (r"\[", ""),
    "_CLOSE_LIST": (r"\]", "']'"),
    "_COMMA": (",", "','"),
    "_COLON": (":", "':'"),
}
_EXCERPT = 40  # Characters shown on each side of an error.


def parse_tree(text: str, start: str = "text") -> Tree:
    """Return the tree of a whole ``"text"`` or of one ``"set"``."""
    _check_limits(text)
    try:
        return _parser().parse(text, start=start)
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", None) == "$END"
        position = len(text.rstrip()) if at_end else error.pos_in_stream or 0
        accepted = error.interactive_parser.accepts()
        raise error_at(text, position, _complaint(text, position, accepted)) from None


def error_at(text: str, position: int, message: str) -> MifuzzyError:
    """Return an error that gives a position's line and column, and points at it."""
    start = text.rfind("\n", 0, position) + 1
    before = text[max(start, position - _EXCERPT) : position].lstrip()
    after = text[position : position + _EXCERPT].split("\n")[0].rstrip()
    excerpt = "".join(char if char.isprintable() else " " for char in before + after)
    line = text.count("\n", 0, position) + 1
    return MifuzzyError(
        f"Line {line}, column {position - start + 1}: {message}\n"
        f"    {excerpt}\n    {' ' * len(before)}^"
    )


def check_nesting(depth: int) -> None:
    """Refuse a rule or a set that is nested past the limit."""
    if depth > MAX_NESTING:
        raise MifuzzyError(f"Rules and sets may be nested at most {MAX_NESTING} deep.")


def _check_limits(text: str) -> None:
    """Refuse a text that is over a limit before the far slower parser spends time on it."""
    if len(text) > MAX_TEXT_SIZE:
        raise MifuzzyError(f"The text is longer than the limit of {MAX_TEXT_SIZE:,} characters.")
    # An unclosed quote is skipped to the end of its line, so that no character is read twice.
    bare = re.sub(rf"""{QUOTED}|["'#][^\n]*""", " ", text).lower()
    check_rule_count(len(re.findall(rf"then(?<![\w.]then){WORD_END}", bare)))
    brackets = re.sub(r"[^][()]+", "", bare)
    check_nesting(max(accumulate(1 if char in "([" else -1 for char in brackets), default=0))
    if re.search(rf"(?:(?:{HEDGE_WORDS})\s++){{{MAX_NESTING + 1}}}", bare):
        check_nesting(MAX_NESTING + 1)


def _complaint(text: str, position: int, accepted: set[str]) -> str:
    rest = text[position : position + _EXCERPT]
    if re.match(rf"(?:and )?[0-9]+ {ABRIDGED}", rest):
        return "This is an abridged display. The model file and to_text() hold the complete text."
    if re.match(r"(?i:of)\b", rest) and re.search(r"(?i:one)\s+\Z", text[:position]):
        return "The values go in brackets, as in 'is one of (red, blue)'."
    expected = [name for terminal, (_, name) in _TERMINALS.items() if name and terminal in accepted]
    found = repr(rest.split()[0]) if rest.strip() else "the end of the text"
    complaint = f"Expected {' or '.join(expected) or 'nothing more'}, but found {found}."
    if rest.strip() and accepted & {"NAME", "_IS"}:
        return f"{complaint} A name needs quotes if it is a keyword or more than one plain word."
    return complaint


@cache
def _parser() -> Lark:
    terminals = [
        f"{name}.{len(_TERMINALS) - rank}: /{pattern}/"
        for rank, (name, (pattern, _)) in enumerate(_TERMINALS.items())
    ]
    return Lark("\n".join([_RULES, *terminals]), parser="lalr", start=["text", "set"])
