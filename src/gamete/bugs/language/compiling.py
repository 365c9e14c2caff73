"""From a model's text and its data to a graph and its stochastic nodes."""

import os

import numpy as np

from gamete.bugs.language.choices import check_choices
from gamete.bugs.language.densities import build_nodes
from gamete.bugs.language.dialects import DIALECTS, infer_dialect, require_agreed_truncation
from gamete.bugs.language.evaluation import Evaluator
from gamete.bugs.language.ordering import define
from gamete.bugs.language.parsing import parse
from gamete.bugs.language.scope import Scope
from gamete.bugs.language.syntax import Text, fault
from gamete.bugs.machine.extraction import computing
from gamete.bugs.nodes import UNDEFINED, Model
from gamete.core.errors import InputError, choose
from gamete.core.sources import Source
from gamete.formats.delimited import decode
from gamete.formats.files import open_file


def compile_model(
    model: str | os.PathLike[str],
    data: dict[str, np.ndarray],
    *,
    dialect: str | None = None,
    rng: np.random.Generator,
) -> Model:
    """`model` is a path, or text with a `{` in it. `rng` draws the nodes of a data block."""
    source, name, sources = read_model(model)
    return _compile_text(source, name, data, dialect, rng)._replace(sources=sources)


def _compile_text(
    source: str,
    name: str,
    data: dict[str, np.ndarray],
    dialect: str | None,
    rng: np.random.Generator,
) -> Model:
    text = parse(source, name)
    dialect = infer_dialect(text) if dialect is None else choose("dialect", dialect, DIALECTS)
    data = {key: np.asarray(values, float) for key, values in data.items()}
    if not text.loose_range or dialect == "bugs":
        return _compile(text, data, dialect, rng)
    tight = parse(source, name, tight_ranges=True)
    return _compile(tight, data, dialect, rng) if dialect else _compile_one(text, tight, data, rng)


def read_model(model: str | os.PathLike[str]) -> tuple[str, str, tuple[Source, ...]]:
    """Its text, its name, and its file if it has one."""
    if isinstance(model, str) and any(x in model for x in "{~\n") and not os.path.lexists(model):
        return model, "the model", ()
    if not isinstance(model, str | os.PathLike):
        raise InputError(f"Give the model as a file's path or text, not as {type(model).__name__}.")
    file = open_file(model)
    try:
        return decode(file.content, file.name).decode(), file.name, (file.source,)
    except InputError:
        message = f"{file.name} is not plain text. In WinBUGS, save the model as a .txt file."
        raise InputError(message) from None


def _compile_one(
    loose: Text, tight: Text, data: dict[str, np.ndarray], rng: np.random.Generator
) -> Model:
    """The only reading of ranges such as 1:n-1 that works, in a model of unknown dialect."""
    models, errors = [], []
    for text, reading in ((loose, "1:(n-1), as WinBUGS does"), (tight, "(1:n)-1, as JAGS does")):
        note = f"Read ranges such as 1:n-1 (line {text.loose_range}) as {reading}."
        try:
            models.append(_compile(text._replace(notes=[*text.notes, note]), data, None, rng))
        except InputError as error:
            errors.append(error)
    if not models:
        raise errors[0]
    if not errors:
        raise fault(
            loose.name,
            loose.loose_range,
            "WinBUGS reads a range such as 1:n-1 as 1:(n-1), and JAGS as (1:n)-1. Add "
            "parentheses, or set the dialect option to bugs or jags.",
        )
    return models[0]


def _compile(
    text: Text, data: dict[str, np.ndarray], dialect: str | None, rng: np.random.Generator
) -> Model:
    made = _run_data_block(text, data, dialect, rng) if text.data else {}
    scope = Scope(text.name, dialect, data | made, is_data_block=False)
    evaluator = Evaluator(scope)
    nodes = build_nodes(evaluator, define(evaluator, text.model, text.declarations))
    require_agreed_truncation(scope)
    notes = [*text.notes, *check_choices(scope, nodes)]
    if unused := [name for name in data if name not in scope.arrays and name not in made]:
        notes.append(f"The model does not use {', '.join(unused)} from the data.")
    defined = frozenset(x.target.name for x in text.model if x.target.name in scope.arrays)
    return Model(text.name, scope.graph, nodes, scope.arrays, defined, scope.cuts, notes)


def _run_data_block(
    text: Text, data: dict[str, np.ndarray], dialect: str | None, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """All the variables that it mentions."""
    scope = Scope(text.name, dialect, data, is_data_block=True)
    define(Evaluator(scope), text.data, text.declarations)
    require_agreed_truncation(scope)
    values = scope.graph.values
    if scope.graph.operations:
        space = scope.graph.workspace(rng)
        space.run(computing(scope.graph, np.arange(scope.graph.size)))
        values = space.values
    for statement in text.data:
        slots = scope.arrays.get(name := statement.target.name, np.array(UNDEFINED))
        if len(places := np.flatnonzero((slots != UNDEFINED) & np.isnan(values[slots]))):
            message = f"{scope.name(name, places[0])} is not a number. Check what it is made from."
            raise fault(text.name, statement.target.line, message)
    return {name: np.where(x == UNDEFINED, np.nan, values[x]) for name, x in scope.arrays.items()}
