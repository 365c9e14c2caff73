import pytest

from gamete.report.numbers import with_interval


@pytest.mark.parametrize(
    ("numbers", "text"),
    [
        ((-0.001, -0.27, 0.27), "0.00 (-0.27 to 0.27)"),
        ((1234.5, 1100, 1400), "1234 (1100 to 1400)"),
        ((2e-9, 1e-9, 3e-9), "2.0e-09 (1.0e-09 to 3.0e-09)"),
        ((0.25, 0.25, 0.25), "0.25"),
    ],
)
def test_an_estimate_has_the_digits_that_its_interval_supports(numbers, text):
    assert with_interval(*numbers) == text
