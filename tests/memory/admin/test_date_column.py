from datetime import date

import pytest

from memory.admin.date_column import date_reader
from memory.errors import InvalidInput


@pytest.mark.parametrize(
    "written",
    ["1980-05-03", "1980-05-03 00:00:00", "1980/5/3", "19800503", "03/05/1980", "3.5.80", "3-May-80", "May 3rd, 1980"],
)
def test_a_date_is_read_however_it_was_saved(written):
    assert date_reader([written], "GB")(written) == date(1980, 5, 3)


def test_the_column_settles_the_order_before_the_country_does():
    assert date_reader(["05/03/1980"], "US")("05/03/1980") == date(1980, 5, 3)
    assert date_reader(["12/25/1970", "05/03/1980"], "GB")("05/03/1980") == date(1980, 5, 3)
    assert date_reader(["25/12/1970", "03/05/1980"], "US")("03/05/1980") == date(1980, 5, 3)
    with pytest.raises(InvalidInput, match="two ways"):
        date_reader(["25/12/1970", "12/25/1970"], "GB")("03/05/1980")


@pytest.mark.parametrize("written", ["31/02/1980", "May 1980", "29344", "soon"])
def test_what_is_no_date_is_named(written):
    with pytest.raises(InvalidInput, match="is not a date"):
        date_reader([written], "GB")(written)
