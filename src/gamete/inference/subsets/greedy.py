"""Forward selection, which gives the sampler a start among large subsets.

Where many terms share the signal, each is lost in the noise of the others. Small subsets are then
a mode of their own, which a chain that starts empty may never leave.
"""

import numpy as np

from gamete.core.jit import kernel
from gamete.core.references import by_reference
from gamete.inference.subsets.fit import (
    COLUMNS,
    TERMS,
    UNTRIED,
    Fit,
    empty_fit,
    is_distinct,
    pop,
    push,
)
from gamete.inference.subsets.margins import has_margins
from gamete.inference.subsets.problem import Design, SubsetProblem
from gamete.inference.subsets.proposals import single_log_odds

_SHARE_OF_FREEDOM = 0.3
_MOST_COLUMNS = 400


def overfit(problem: SubsetProblem) -> np.ndarray:
    """Terms in order of entry, going well past the best subset. A chain soon drops the excess."""
    fit, present = empty_fit(problem.design), np.zeros(len(problem.widths), np.int8)
    tried = np.zeros(len(present), bool)
    # If every term can be in at once, that is a mode too: few subsets share its size's prior.
    all_fit = problem.widths.sum() <= problem.design.most_columns
    columns = min((1 if all_fit else _SHARE_OF_FREEDOM) * problem.units.freedom, _MOST_COLUMNS)
    for _ in range(min(problem.cap, _MOST_COLUMNS)):
        odds = np.where(tried | (present > 0), -np.inf, single_log_odds(problem, fit))
        if fit.counts[COLUMNS] >= columns or odds.max() == -np.inf:
            break
        tried[term := int(odds.argmax())] = True
        enter(problem.design, fit, present, np.append(problem.margins_of(term), term))
    return fit.terms[: fit.counts[TERMS]]


@kernel
def enter(whole_design: Design, whole_fit: Fit, present: np.ndarray, terms: np.ndarray) -> None:
    """Add each of `terms` that is possible by its turn."""
    design, fit = by_reference(whole_design), by_reference(whole_fit)
    for term in terms:
        first, is_free = (
            fit.counts[COLUMNS],
            not present[term] and has_margins(design, present, term),
        )
        if is_free and push(design, fit, term, UNTRIED):
            present[term] = is_distinct(design, fit, first)
            if not present[term]:
                pop(design, fit)
