"""A subproblem as bits: its rows in order of label, and only the tests that differ on them.

For counting, `words[w, j]` holds the answers of test j on 16 rows, so that one vector holds 32
tests, and their counts come out in 16-bit lanes. Each label's rows fill a run of whole words.
"""

from typing import NamedTuple

import numpy as np

from smoothbook._support import inlined_kernel, kernel, lanes
from smoothbook.bits import popcount
from smoothbook.trees.optimal._goal import Goal, Summands, summands_of

ROWS_IN_WORD = 16


class Packed(NamedTuple):
    """The distinct `tests`, for classes the most promising first, and one more that always holds.

    A test's bit is set on its rarer side, whose `sizes` are known. `answers` has a line for each
    row, 32 tests to a word, and `columns` one for each test, 64 rows to a word. Label k begins at
    row `16 * runs[k]`, and `values` are the summands' in that order.
    """

    summands: Summands
    tests: np.ndarray
    is_flipped: np.ndarray
    sizes: np.ndarray
    answers: np.ndarray
    columns: np.ndarray
    runs: np.ndarray
    values: np.ndarray


@kernel
def padded(count: int) -> int:
    """Round up to whole vectors."""
    return -(-count // lanes.WIDTH) * lanes.WIDTH


@inlined_kernel
def gather_rows(answers: np.ndarray, rows: np.ndarray, words: np.ndarray, first_word: int) -> int:
    """Pack the listed rows into consecutive `words`, and return the next free word."""
    for start in range(0, len(rows), ROWS_IN_WORD):
        for block in range(words.shape[1] // lanes.WIDTH):
            word, bit = lanes.full(words, 0), lanes.full(words, 1)
            for place in range(start, min(start + ROWS_IN_WORD, len(rows))):
                holds = lanes.flags(answers[np.uint64(rows[np.uint64(place)]), block])
                word, bit = word | lanes.where(holds, bit, lanes.full(words, 0)), bit + bit
            lanes.store(words, first_word * words.shape[1] + block * lanes.WIDTH, word)
        first_word += 1
    return first_word


@kernel
def pack(
    goal: Goal, all_answers: np.ndarray, n_tests: int, rows: np.ndarray, min_rows: int
) -> Packed:
    """Pack some rows of `all_answers`, whose test number `n_tests` always holds."""
    summands = summands_of(goal, rows, min_rows)
    label, n_labels, m = summands.label, summands.n_labels, len(rows)
    counts, runs = np.zeros(n_labels, np.int64), np.zeros(n_labels + 1, np.int64)
    for i in range(m):
        counts[label[i]] += 1
    ends = np.empty(n_labels, np.int64)
    for k in range(n_labels):
        runs[k + 1], ends[k] = runs[k] - (-counts[k] // ROWS_IN_WORD), runs[k] * ROWS_IN_WORD
    n_words = runs[-1]
    ordered = np.empty(n_words * ROWS_IN_WORD, np.int32)
    values = np.empty((2, len(ordered)), goal.like.dtype)
    for i in range(m):
        place = ends[label[i]]
        ordered[place], ends[label[i]] = rows[i], place + 1
        values[0, place], values[1, place] = summands.values[0, i], summands.values[1, i]
    own = np.empty((n_words, padded(n_tests + 1)), np.uint16)
    for k in range(n_labels):
        gather_rows(all_answers, ordered[runs[k] * ROWS_IN_WORD : ends[k]], own, runs[k])

    columns = np.zeros((n_tests + 1, -(-n_words // 4)), np.uint64)
    quarters = columns.view(np.uint16)
    for word in range(n_words):
        for test in range(n_tests + 1):
            quarters[test, word] = own[word, test]
    sizes, is_flipped = _orient(columns, m)
    # Real labels are seldom fitted exactly, which is what an early find is good for. Their tests
    # keep the table's order, where neighbours tend to differ in few rows.
    scores = _promise(own, runs, counts, values[0]) if goal.n_classes else np.zeros(n_tests)
    tests = _distinct_tests(columns, sizes, scores, min_rows)

    width = padded(len(tests))
    words = lanes.zeros(own[0], n_words * width).reshape(n_words, width)
    kept, kept_sizes = np.empty((len(tests), columns.shape[1]), np.uint64), np.empty_like(tests)
    for place in range(len(tests)):
        kept_sizes[place] = sizes[tests[place]]
        for word in range(n_words):
            words[word, place] = quarters[tests[place], word]
        for word in range(columns.shape[1]):
            kept[place, word] = columns[tests[place], word]
    answers = np.empty((len(ordered), width // lanes.WIDTH), np.uint32)
    for place in range(len(ordered)):
        for block in range(width // lanes.WIDTH):
            word = lanes.load(words, place // ROWS_IN_WORD * width + block * lanes.WIDTH)
            answers[place, block] = lanes.bits_of((word & (1 << place % ROWS_IN_WORD)) != 0)
    return Packed(summands, tests[:-1], is_flipped, kept_sizes, answers, kept, runs, values)


@kernel
def _orient(columns: np.ndarray, m: int) -> tuple[np.ndarray, np.ndarray]:
    """Flip each test to its rarer side, which makes a test and its opposite equal."""
    sizes, is_flipped = np.zeros(len(columns), np.int64), np.zeros(len(columns), np.bool_)
    for test in range(len(columns) - 1):
        size = 0
        for word in range(columns.shape[1]):
            size += popcount(columns[test, word])
        if 2 * size + np.int64(columns[test, 0] & np.uint64(1)) > m:
            size, is_flipped[test] = m - size, True
            for word in range(columns.shape[1]):
                columns[test, word] ^= columns[-1, word]
        sizes[test] = size
    sizes[-1] = m
    return sizes, is_flipped


@kernel
def _promise(
    words: np.ndarray, runs: np.ndarray, counts: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Score each test as the Gini index would. `values` are plus or minus the rows' weights."""
    scores = np.empty(words.shape[1])
    for block in range(0, len(scores), lanes.WIDTH):
        size = others = ones = zeros = lanes.full(scores, 0)
        for k in range(len(counts)):
            held, total = lanes.full(scores, 0), float(counts[k])
            if isinstance(values[0], float):
                total = 0.0
                for row in range(runs[k] * ROWS_IN_WORD, runs[k] * ROWS_IN_WORD + counts[k]):
                    bits = lanes.load(words, (row >> 4) * len(scores) + block) & (1 << (row & 15))
                    held = lanes.where(bits != 0, held + abs(values[row]), held)
                    total += abs(values[row])
            else:
                for word in range(runs[k], runs[k + 1]):
                    held = held + lanes.count_ones(
                        scores, lanes.load(words, word * len(scores) + block)
                    )
            rest = lanes.full(scores, total) - held
            size = size + held
            others = others + rest
            ones = ones + held * held
            zeros = zeros + rest * rest
        lanes.store(scores, block, ones / lanes.larger(size, 1) + zeros / lanes.larger(others, 1))
    return scores


@kernel
def _distinct_tests(
    columns: np.ndarray, sizes: np.ndarray, scores: np.ndarray, min_rows: int
) -> np.ndarray:
    """List the first of each set of equal tests, by falling score, and then the last column."""
    tests, count = np.empty(len(columns), np.int64), 0
    for test in range(len(columns) - 1):
        if sizes[test] < min_rows:
            continue
        place = count
        while place > 0 and scores[tests[place - 1]] < scores[test]:
            place -= 1
        twin, is_new = place - 1, True
        while is_new and twin >= 0 and scores[tests[twin]] == scores[test]:
            word = 0
            while word < columns.shape[1] and columns[test, word] == columns[tests[twin], word]:
                word += 1
            twin, is_new = twin - 1, word < columns.shape[1]
        if is_new:
            for later in range(count, place, -1):
                tests[later] = tests[later - 1]
            tests[place], count = test, count + 1
    tests[count] = len(columns) - 1
    return tests[: count + 1]
