"""Decide whether some tree of a given rank fits a part of a packed sample.

A part has rank at most r if it is pure, or if some literal (a bit with a sign) cuts off a piece of
rank at most r − 1 and the rest has rank at most r. Removing examples never raises the rank, so any
such piece may be cut off, and no choice is ever undone.
"""

import math

import numpy as np

from smoothbook._support import TooLargeError, kernel, kernel_input

_WORK_PER_CALL = 2**24
_MOST_SLOTS = 2**24
_UNDECIDED, _NO, _YES = 0, 1, 2
# A tree of rank r has 2^r leaves, each with an example of its own.
_MOST_RANKS = 64
# Starting on a part costs a look in the memory, which takes about as long as this many words.
_WORK_PER_PART = 32


def estimate_work(n: int, n_words: int, rank: int) -> int:
    """Count the words read in ruling out `rank`: every literal, under any `rank` − 1 others."""
    # Two words settle a typical literal. Making a part, and the literals fixed in it, take all.
    return _count_parts(n, rank) * (4 * n + rank * n_words + _WORK_PER_PART)


def _count_parts(n: int, rank: int) -> int:
    return sum(2**depth * math.comb(n, depth) for depth in range(rank))


class RankSearch:
    """Answers questions about one sample, within a budget of work, and remembers the answers.

    Literal 2i holds where bit i is −1, and literal 2i + 1 where it is +1. A part is named by the
    XOR of a random 61-bit key for each literal on the way to it, so their order does not matter.
    """

    def __init__(self, literals: np.ndarray, labels: np.ndarray, max_work: float) -> None:
        self._literals, self._labels = kernel_input(literals), kernel_input(labels)
        # A key's two lowest bits are left clear, to hold an answer in the memory.
        self._keys = 4 * np.random.default_rng(0).integers(2**61, size=len(literals) + _MOST_RANKS)
        self._memory = np.zeros(0, np.int64)
        self._max_work, self.work = max_work, 0

    def name_after(self, name: int, literal: int) -> int:
        """Name the piece of a part in which `literal` holds."""
        return name ^ int(self._keys[literal])

    def fits(self, part: np.ndarray, name: int, rank: int) -> bool:
        """Say whether a tree of at most `rank` labels the examples in the mask `part` correctly."""
        minus = part & self._labels
        if not minus.any() or np.array_equal(minus, part):
            return True
        if rank == 0:
            return False
        n_slots = min(_MOST_SLOTS, 16 * _count_parts(len(self._literals) // 2, rank) + 1024)
        if n_slots > len(self._memory):
            self._memory = np.zeros(n_slots, np.int64)
        parts = np.empty((rank + 1, len(part)), np.uint64)
        frames = np.zeros((rank + 1, 4), np.int64)
        parts[rank], frames[rank, :2] = part, name
        state = np.array([rank, _UNDECIDED, 0])
        while state[0] <= rank:
            _advance(self._literals, self._labels, self._keys, self._memory, parts, frames, state)
            self.work += int(state[2])
            if self.work > self._max_work:
                raise TooLargeError(
                    f"The search passed max_work={self._max_work:.3g} words while trying rank "
                    f"{rank}. Raise max_work, or use fewer bits. Noisy labels need a high rank."
                )
        return bool(state[1] == _YES)


@kernel
def _advance(
    literals: np.ndarray,
    labels: np.ndarray,
    keys: np.ndarray,
    memory: np.ndarray,
    parts: np.ndarray,
    frames: np.ndarray,
    state: np.ndarray,
) -> None:
    """Carry the search on for a while. It is a recursion on rank, unrolled so that it can pause.

    `state` holds the rank at work, the answer just given by the rank below, and the work done.
    `frames[r]` holds the name that the part began with, its name now, the literal being tried,
    and how many literals in a row have failed.
    """
    rank, answer, work = state[0], state[1], 0
    n_literals, n_words = literals.shape
    while rank < len(parts) and work < _WORK_PER_CALL:
        part = parts[rank]
        name, literal, n_failed = frames[rank, 1], frames[rank, 2], frames[rank, 3]
        verdict = _UNDECIDED
        while work < _WORK_PER_CALL:
            if answer == _UNDECIDED:
                answer, n_read = _glance(part, literals[literal], labels, rank)
                work += n_read
            if answer == _UNDECIDED:
                key = name ^ keys[literal] ^ keys[n_literals + rank - 1]
                remembered = memory[(key >> 2) % len(memory)] ^ key
                if remembered != _YES and remembered != _NO:
                    break
                answer = remembered
            n_failed += 1
            if answer == _YES:
                for w in range(n_words):
                    part[w] &= literals[literal ^ 1, w]
                name, n_failed, work = name ^ keys[literal ^ 1], 0, work + n_words
                if _glance(part, part, labels, 1)[0] == _YES:
                    verdict = _YES
            elif n_failed == n_literals:
                verdict = _NO
            answer, literal = _UNDECIDED, (literal + 1 if literal + 1 < n_literals else 0)
            if verdict != _UNDECIDED:
                break
        frames[rank, 1], frames[rank, 2], frames[rank, 3] = name, literal, n_failed
        if verdict != _UNDECIDED:
            key = frames[rank, 0] ^ keys[n_literals + rank]
            memory[(key >> 2) % len(memory)] = key | verdict
            rank, answer = rank + 1, verdict
        elif work < _WORK_PER_CALL:
            rank, work = rank - 1, work + n_words + _WORK_PER_PART
            for w in range(n_words):
                parts[rank, w] = part[w] & literals[literal, w]
            frames[rank, 0] = frames[rank, 1] = name ^ keys[literal]
            frames[rank, 2] = frames[rank, 3] = 0
    state[0], state[1], state[2] = rank, answer, work


@kernel
def _glance(part: np.ndarray, holds: np.ndarray, labels: np.ndarray, rank: int) -> tuple[int, int]:
    """Say if a literal cuts off a piece below `rank`, where that is plain, and the words read.

    Most pieces show both labels within a word or two, so few words are read however many there are.
    """
    minus = plus = rest = np.uint64(0)
    for w in range(len(part)):
        piece = part[w] & holds[w]
        minus |= piece & labels[w]
        plus |= piece & ~labels[w]
        rest |= part[w] ^ piece
        if minus and plus and (rest or rank == 1):
            return (_NO if rank == 1 else _UNDECIDED), w + 1
    return (_YES if (minus != 0) != (plus != 0) else _NO), len(part)
