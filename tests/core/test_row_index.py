import numpy as np
import pytest

from morl.core.row_index import ABSENT, add_row, find_row, grown, new_row_index


@pytest.mark.parametrize("dtype", [np.int32, np.float64])
def test_rows_are_numbered_as_a_dictionary_would(dtype):
    rows = (np.random.default_rng(0).integers(-4, 4, (600, 3)) * 1.5).astype(dtype)
    index, expected = new_row_index(4, 3, dtype), {}
    for row in rows:
        assert find_row(index, row) == expected.get(tuple(row), ABSENT)
        if (number := add_row(index, row)) == ABSENT:
            assert len(expected) == len(index.rows)
            index = grown(index, 2 * len(index.rows))
            number = add_row(index, row)
        assert number == expected.setdefault(tuple(row), len(expected))
