"""Read headers that are packed bit by bit."""

from typing import Literal


class Bits:
    def __init__(self, data: bytes, order: Literal["big", "little"]) -> None:
        self._data, self._order, self._position = data, order, 0

    def read(self, count: int) -> int:
        start, end = self._position, self._position + count
        if end > 8 * len(self._data):
            raise ValueError("a header ends too soon")
        self._position = end
        covering = int.from_bytes(self._data[start // 8 : (end + 7) // 8], self._order)
        lower_bits = -end % 8 if self._order == "big" else start % 8
        return covering >> lower_bits & ((1 << count) - 1)

    def flag(self) -> bool:
        return bool(self.read(1))

    def golomb(self) -> int:
        """An exponential-Golomb code: as many zeros as the number has further bits."""
        zeros = 0
        while not self.flag():
            zeros += 1
        return (1 << zeros) - 1 + self.read(zeros)

    def golombs(self, count: int) -> list[int]:
        return [self.golomb() for _ in range(count)]
