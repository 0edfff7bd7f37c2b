"""Parse a Go template, accepting and refusing what Go does."""

from __future__ import annotations

from collections.abc import Container
from typing import NoReturn

from appset_bridge._engine.golang.strconv import fits_int64, parse_float, parse_integer, unquote
from appset_bridge._engine.run import Unpredictable
from appset_bridge._engine.template.lexer import Token, syntax_error, tokens
from appset_bridge._engine.template.nodes import (
    Body,
    Constant,
    Control,
    Dot,
    Fields,
    Identifier,
    Include,
    Jump,
    Number,
    Operand,
    Pipeline,
    Statement,
    Variable,
)

MAIN = "base"  # Argo CD's name for the template itself
_CONSTANTS = {"true": True, "false": False, "nil": None}
_KEYWORDS = {
    *("block", "break", "continue", "define", "else", "end"),
    *("if", "range", "template", "with"),
}


def parse(source: str, functions: Container[str], name: str = MAIN) -> dict[str, Body]:
    """The template, under its name, and those that it defines."""
    return _TemplateParser(source, functions).templates(name)


def _is_blank(body: Body) -> bool:
    return all(isinstance(node, str) and not node.strip() for node in body)


class _TemplateParser:
    def __init__(self, source: str, functions: Container[str]) -> None:
        self._source = source
        self._functions = functions
        self._tokens = list(tokens(source))
        self._at = 0
        self._templates: dict[str, Body] = {}
        self._variables = ["$"]
        self._loops = 0

    def templates(self, name: str) -> dict[str, Body]:
        self._define(name, self._body("", top=True)[0])
        return self._templates

    def _fail(self, cause: str) -> NoReturn:
        token = self._tokens[min(self._at, len(self._tokens) - 1)]
        raise syntax_error(self._source, token.position, cause)

    def _peek(self) -> Token:
        """The next token that is not a space."""
        if self._tokens[self._at].kind == "space":
            self._at += 1
        return self._tokens[self._at]

    def _take(self, *kinds: str) -> Token | None:
        token = self._peek()
        if token.kind not in kinds:
            return None
        self._at += 1
        return token

    def _take_keyword(self, *words: str) -> str | None:
        token = self._peek()
        if token.kind != "word" or token.text not in words:
            return None
        self._at += 1
        return token.text

    def _close(self, keyword: str) -> None:
        if not self._take("close"):
            self._fail(f"{keyword} has more after it than it takes")

    def _define(self, name: str, body: Body) -> None:
        if _is_blank(self._templates.get(name, ())):
            self._templates[name] = body
        elif not _is_blank(body):
            self._fail(f'the template "{name}" is defined twice')

    def _body(self, *endings: str, top: bool = False) -> tuple[Body, str]:
        """Statements up to one of the endings: "end", "else", or "" for the end of the text."""
        body: list[Statement] = []
        while token := self._take("text", "open"):
            if token.kind == "text":
                body.append(token.text)
            elif top and self._take_keyword("define"):
                name = self._name()
                self._close("define")
                self._definition(name)
            elif ending := self._take_keyword("end", "else"):
                if ending not in endings:
                    self._fail(f"this {ending} belongs to nothing")
                if ending == "end":
                    self._close("end")
                return tuple(body), ending
            else:
                body.append(self._action())
        if "" not in endings:
            self._fail("an {{ end }} is missing")
        return tuple(body), ""

    def _definition(self, name: str) -> None:
        outer = self._variables, self._loops
        self._variables, self._loops = ["$"], 0
        self._define(name, self._body("end")[0])
        self._variables, self._loops = outer

    def _name(self) -> str:
        token = self._take("string") or self._fail("a template's name must be in quotes")
        return self._unquoted(token)

    def _action(self) -> Statement:
        if keyword := self._take_keyword("if", "with", "range"):
            return self._control(keyword)
        if keyword := self._take_keyword("break", "continue"):
            self._close(keyword)
            return Jump(keyword) if self._loops else self._fail(f"{keyword} is outside a range")
        if self._take_keyword("template"):
            return Include(self._name(), None if self._take("close") else self._pipeline())
        if self._take_keyword("block"):
            include = Include(self._name(), self._pipeline())
            self._definition(include.name)
            return include
        return self._pipeline()

    def _control(self, keyword: str) -> Control:
        known, start = len(self._variables), self._peek().position
        is_loop = keyword == "range"
        pipeline = self._pipeline(most_variables=2 if is_loop else 1)
        self._loops += is_loop
        body, ending = self._body("end", "else")
        self._loops -= is_loop
        size = self._peek().position - start
        otherwise: Body = ()
        if ending == "else" and not is_loop and self._take_keyword(keyword):
            otherwise = (self._control(keyword),)
        elif ending == "else":
            self._close("else")
            otherwise = self._body("end")[0]
        del self._variables[known:]
        return Control(keyword, pipeline, body, otherwise, size)

    def _declarations(self, most: int) -> tuple[tuple[str, ...], bool]:
        names: list[str] = []
        while True:
            start = self._at
            variable = self._take("variable")
            sign = variable and self._take(":=", "=", ",")
            if not variable or not sign:
                self._at = start
                return tuple(names), False
            names.append(variable.text)
            self._variables.append(variable.text)
            if sign.kind != ",":
                return tuple(names), sign.kind == "="
            if len(names) >= most or self._peek().kind != "variable":
                self._fail("too many variables are declared")

    def _pipeline(self, end: str = "close", most_variables: int = 1) -> Pipeline:
        variables, assigns = self._declarations(most_variables)
        commands: list[tuple[Operand, ...]] = []
        while not self._take(end):
            command = self._command()
            if commands and isinstance(command[0], (Constant, Number, Dot)):
                self._fail("a value is piped into something that is not a function")
            commands.append(command)
        if not commands:
            self._fail("a value is missing")
        return Pipeline(tuple(commands), variables, assigns)

    def _command(self) -> tuple[Operand, ...]:
        operands = [self._operand()]
        while True:
            spaced = self._tokens[self._at].kind == "space"
            if self._take("|") or self._peek().kind in ("close", ")"):
                return tuple(operands)
            if not spaced:
                self._fail("a space is missing between two values")
            operands.append(self._operand())

    def _operand(self) -> Operand:
        is_field = self._peek().kind == "field"
        term = Dot() if is_field else self._term()
        names = []
        while (token := self._tokens[self._at]).kind == "field":
            names.append(token.text[1:])
            self._at += 1
        if names and not is_field and isinstance(term, (Constant, Number, Dot)):
            self._fail("a constant has no fields")
        return Fields(term, tuple(names)) if names else term

    def _term(self) -> Operand:
        token = self._peek()
        kind, text = token.kind, token.text
        self._at += 1
        if kind == "word" and text in _CONSTANTS:
            return Constant(_CONSTANTS[text])
        if kind == "word" and text not in _KEYWORDS:
            if text not in self._functions:
                self._fail(f'there is no function "{text}"; a parameter is written .{text}')
            return Identifier(text)
        if kind == "variable":
            if text not in self._variables:
                self._fail(f"the variable {text} is not declared")
            return Variable(text)
        if kind == "string":
            return Constant(self._unquoted(token))
        if kind == "character":
            character = self._unquoted(token)
            if len(character) != 1:
                self._fail("single quotes hold one character; use double quotes for text")
            return Number(ord(character), ord(character), ord(character))
        if kind == "number":
            return self._number(text)
        if kind not in ("dot", "("):
            self._fail("a ( is not closed" if kind == "close" else f'"{text}" is not expected here')
        return Dot() if kind == "dot" else self._pipeline(")")

    def _unquoted(self, token: Token) -> str:
        try:
            return unquote(token.text)
        except ValueError:
            self._fail("a backslash in quotes starts no known escape; write \\\\, or use `…`")

    def _number(self, text: str) -> Number:
        if text.endswith("i") and parse_float(text[:-1]) is not None:
            raise Unpredictable("complex numbers are not modelled")
        whole = parse_integer(text)
        if whole is not None and -(2**63) <= whole < 2**64:
            integer = whole if fits_int64(whole) else None
            return Number(integer, integer, float(whole))
        real = parse_float(text) if any(mark in text for mark in ".eEpP") else None
        if real is None:
            self._fail("a number is malformed or too large")
        exact = real.is_integer() and fits_int64(int(real))
        return Number(real, int(real) if exact else None, real)
