import pytest

from morl import InputError, metrics

FRONT = [[1.0, 0.0], [0.0, 1.0]]


@pytest.mark.slow
def test_tensors_of_any_kind_are_numbers(peer):
    torch = peer("torch")
    learning = torch.tensor(FRONT, requires_grad=True)
    for front in learning, list(learning), learning.bfloat16(), [list(row) for row in learning]:
        assert metrics.expected_utility(front) == pytest.approx(0.75)
        assert metrics.hypervolume(front, -torch.ones(2, requires_grad=True)) == 3
    assert metrics.expected_utility(FRONT, weights=learning) == 1
    with pytest.raises(InputError, match="ragged"):
        metrics.expected_utility([learning[0], learning[1, :1]])
