"""SOAP (Vyas et al. 2024): Adam, run in the eigenbasis of each matrix's gradients.

For networks this small it costs little more than Adam, and fits values far more closely.
"""

from collections.abc import Iterable
from typing import Any

import torch

MOMENTUM, MEMORY = 0.9, 0.99
LONGEST_ROTATED = 1024


class Soap:
    def __init__(self) -> None:
        self._states: dict[int, _State] = {}

    def step(self, matrices: Iterable[Any], rate: float) -> None:
        """Use up the gradients. A matrix that has changed its shape starts afresh."""
        for number, matrix in enumerate(matrices):
            if number not in self._states or self._states[number].mean.shape != matrix.shape:
                self._states[number] = _State(matrix)
            matrix.data.sub_(self._states[number].direction(matrix.grad), alpha=rate)
            matrix.grad = None


class _State:
    """The running `mean` and `square` of the gradient are kept in the rotated coordinates."""

    def __init__(self, matrix: Any) -> None:
        self.steps = 0
        self.mean, self.square = torch.zeros_like(matrix), torch.zeros_like(matrix)
        sides = enumerate(matrix.shape)
        self.spreads = {axis: matrix.new_zeros(n, n) for axis, n in sides if n <= LONGEST_ROTATED}
        self.bases: dict[int, Any] = {}

    def direction(self, gradient: Any) -> Any:
        self.steps += 1
        if self.steps < 20 or self.steps % 4 == 0:
            for axis, spread in self.spreads.items():
                rows = gradient.T if axis else gradient
                spread.addmm_(rows, rows.T, beta=0.95)
        if self.steps in (1, 4, 10, 20) or self.steps % 64 == 0:
            mean = self._rotated_back(self.mean)
            # In single precision, the decomposition of a matrix of low rank can fail.
            for axis, spread in self.spreads.items():
                self.bases[axis] = torch.linalg.eigh(spread.double())[1].float()
            self.mean = self._rotated(mean)
        rotated = self._rotated(gradient)
        self.mean.lerp_(rotated, 1 - MOMENTUM)
        self.square.lerp_(rotated.square(), 1 - MEMORY)
        unbiased = (1 - MEMORY**self.steps) ** 0.5 / (1 - MOMENTUM**self.steps)
        return self._rotated_back(unbiased * self.mean / self.square.sqrt().add_(1e-8))

    def _rotated(self, matrix: Any) -> Any:
        for axis, basis in self.bases.items():
            matrix = matrix @ basis if axis else basis.T @ matrix
        return matrix

    def _rotated_back(self, matrix: Any) -> Any:
        for axis, basis in self.bases.items():
            matrix = matrix @ basis.T if axis else basis @ matrix
        return matrix
