"""The grammar of FCL, wide enough for the standard and for both of its dialects."""

import ast
import re
from functools import cache

from lark import Lark, Tree, UnexpectedInput

from mifuzzy.errors import MifuzzyError
from mifuzzy.logic.grammar import error_at
from mifuzzy.logic.syntax import check_rule_count

_GRAMMAR = r"""
start: block+
block: "FUNCTION_BLOCK"i [NAME] _section* "END_FUNCTION_BLOCK"i ";"?
_section: declarations | variable | rules

declarations: (VAR_INPUT | VAR_OUTPUT | VAR) (declaration | range)* "END_VAR"i ";"?
declaration: NAME ("," NAME)* ":" type ";"
type: NAME (":=" NUMBER)?

variable: (FUZZIFY | DEFUZZIFY) NAME (term | range | default | setting)* _END_VARIABLE ";"?
term: "TERM"i NAME ":=" (points | singleton | shape | formula) ";"
points: (","? "(" _value "," _value ")")+
singleton: NUMBER
shape: NAME (_value+ | points)?
formula: FORMULA
_value: NUMBER | NAME
range: "RANGE"i ":="? "(" NUMBER ".." NUMBER ")" ";"
default: "DEFAULT"i ":=" _value ("|" NAME)? ";"
setting: NAME ":" NAME ("|" NAME)* ";"

rules: "RULEBLOCK"i (NAME | COUNT)? (setting | rule)* "END_RULEBLOCK"i ";"?
rule: "RULE"i LABEL ":" "IF"i any "THEN"i conclusion (("," | "AND"i) conclusion)* [SEMICOLON]
?any: all ("OR"i all)*
?all: factor ("AND"i factor)*
?factor: condition | "(" any ")" | "NOT"i factor -> negation
condition: NAME "IS"i NAME+
conclusion: (_conclusion | "(" _conclusion ")") [weight]
weight: "WITH"i _value
_conclusion: NAME "IS"i NAME+

VAR_INPUT: "VAR_INPUT"i
VAR_OUTPUT: "VAR_OUTPUT"i
VAR: "VAR"i
FUZZIFY: "FUZZIFY"i
DEFUZZIFY: "DEFUZZIFY"i
_END_VARIABLE.2: /END_(DE)?FUZZIFY\b/i
SEMICOLON: ";"
FORMULA.2: /FUNCTION\b[^;]*/i
NUMBER.2: /[-+]?(([0-9]+(\.(?!\.)[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|(inf|nan)\b)/i
COUNT: /[0-9]+/
LABEL: /[\w.]+/
NAME: /[^\W\d][\w.]*/

COMMENT.3: /(\/\/|#)[^\n]*|\/\*.*?\*\/|\(\*.*?\*\)|OPTIONS?\b.*?END_OPTIONS?\b/s
%ignore COMMENT
%ignore /\s+/
"""
_SAID = {"NAME": "a name", "NUMBER": "a number", "_END_VARIABLE": "the block's END"}


def parse_tree(text: str) -> Tree:
    """Return the tree of a file, or an error that points at the place."""
    check_rule_count(len(re.findall(r"(?i)\bthen\b", text)))
    try:
        return _parser().parse(text)
    except UnexpectedInput as error:
        at_end = getattr(getattr(error, "token", None), "type", None) == "$END"
        position = len(text.rstrip()) if at_end else error.pos_in_stream or 0
        expected = sorted(filter(None, map(_said, error.interactive_parser.accepts())))
        found = "the end of the file" if at_end else repr(text[position:][:40].split()[0])
        message = f"Expected {' or '.join(expected) or 'nothing more'}, but found {found}."
        raise error_at(text, position, message) from None


def _said(terminal: str) -> str:
    if terminal == "$END":
        return ""
    pattern = _parser().get_terminal(terminal).pattern
    return repr(pattern.value) if pattern.type == "str" else _SAID.get(terminal, "")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", propagate_positions=True)


def parse_formula(text: str) -> dict[str, float]:
    """Return the coefficient of each name in a linear formula, and its constant under ``""``."""
    try:
        return _summands(ast.parse(" ".join(text.split()), mode="eval").body)
    except SyntaxError, ValueError, ArithmeticError, RecursionError, MemoryError:
        raise MifuzzyError(
            f"The FUNCTION {text.strip()[:60]!r} is not linear in the inputs, and only linear "
            "ones are read."
        ) from None


def _summands(node: ast.expr) -> dict[str, float]:
    match node:
        case ast.Constant(int() | float() as number):
            return {"": float(number)}
        case ast.Name(name):
            return {name: 1.0}
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
            return _times(_summands(operand), -1 if isinstance(sign, ast.USub) else 1)
        case ast.BinOp(left, operator, right):
            first, second = _summands(left), _summands(right)
            if isinstance(operator, ast.Add | ast.Sub):
                second = _times(second, -1 if isinstance(operator, ast.Sub) else 1)
                return {name: first.get(name, 0) + second.get(name, 0) for name in first | second}
            if isinstance(operator, ast.Mult) and list(first) == [""]:
                return _times(second, first[""])
            if isinstance(operator, ast.Mult | ast.Div) and list(second) == [""]:
                return _times(first, second[""] ** (-1 if isinstance(operator, ast.Div) else 1))
    raise ValueError(node)


def _times(summands: dict[str, float], factor: float) -> dict[str, float]:
    return {name: value * factor for name, value in summands.items()}
