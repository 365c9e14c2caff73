"""Results with only what a comparison reads."""

import numpy as np

from gamete.core.result import Provenance, Result
from gamete.inference.observations import describe_data


class Stated(Result):
    kind = "stated"


def stated(log_marginal, se=0.0, data=(0, 0), flat=(), evidence=None, **summary):
    found = {"log_marginal_likelihood": log_marginal, "se": se, "method": "bridge", "flat": flat}
    summary["evidence"] = found | (evidence or {})
    summary["data"] = None if data is None else describe_data(np.array(data))
    return Stated(summary, {}, Provenance({}))
