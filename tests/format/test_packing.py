import base64

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pdsurprise._format.packing import pack, unpack

ELEVEN_BYTES = base64.b64encode(bytes([0x80] * 10 + [1])).decode()  # too many for 64 bits


def test_numbers_are_packed_as_in_the_dwarf_standards_table_of_leb128():
    packed = pack(np.array([2, 127, 128, 129, 12857]))
    assert list(base64.b64decode(packed)) == [2, 127, 0x80, 1, 0x81, 1, 0xB9, 100]


@given(st.lists(st.lists(st.integers(-(2**63), 2**63 - 1))))
def test_any_numbers_come_back(rows):
    records = [{"x": pack(np.array(numbers, np.int64))} for numbers in rows]
    assert [numbers.tolist() for numbers in unpack(records, "x")] == rows


@pytest.mark.parametrize("text", ["AAA", "A!AA", "é", "gA==", ELEVEN_BYTES])
def test_damaged_text_is_refused(text):
    with pytest.raises(ValueError, match=r"padding|base64|ASCII|cut short|too long"):
        unpack([{"counts": text}], "counts")
