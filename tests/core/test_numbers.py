import pytest

from gamete.core.errors import InputError
from gamete.core.numbers import read_number_list
from gamete.risk.disease import define_disease


def test_numbers_and_fractions():
    assert read_number_list("1/50, 0.5").tolist() == [0.02, 0.5]
    assert read_number_list([[1, "1 / 4"]]).tolist() == [1, 0.25]
    assert define_disease("recessive", "1/50", "0", "3/4", None).frequency == 0.02


@pytest.mark.parametrize("given", ["1/0", "1/2/3", "rare", "0,02", [0.1, 0.2], {}])
def test_what_is_not_one_number_is_refused(given):
    with pytest.raises(InputError, match="--frequency cannot be"):
        define_disease("recessive", given, None, 1, None)
