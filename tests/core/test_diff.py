import pytest
from hypothesis import given
from hypothesis import strategies as st

from onmyradar.core import diff
from onmyradar.core.diff import compare

texts = st.lists(st.sampled_from(["a", "bb", " ", "\n", "\n", "语", "."]), max_size=80).map("".join)


def without(kind, pieces):
    return "".join(piece.text for piece in pieces if piece.kind != kind)


@given(texts, texts)
def test_both_texts_can_be_read_back_from_the_pieces(old, new):
    pieces = compare(old, new)
    assert (without("added", pieces), without("removed", pieces)) == (old, new)


def test_it_marks_words_not_lines():
    assert compare("ship on Tuesdays only", "ship on Fridays only") == [
        ("same", "ship on "),
        ("removed", "Tuesdays"),
        ("added", "Fridays"),
        ("same", " only"),
    ]


def test_distant_unchanged_lines_are_folded():
    same = "".join(f"line {n}\n" for n in range(40))
    assert [piece.kind for piece in compare(same, same + "new")] == [
        "same",
        "folded",
        "same",
        "added",
    ]


def test_texts_too_unlike_to_align_count_as_replaced():
    old, new = "a." * 32_000, "b," * 32_000
    assert compare(old, new) == [("removed", old), ("added", new)]


@pytest.mark.parametrize(
    ("mine", "theirs", "both"),
    [
        ("A\nb\nc", "a\nb\nc\n\nd", "A\nb\nc\n\nd"),
        ("a\nb\nC", "a\nb\nc\n\nd", "a\nb\nC\n\nd"),
        ("b\nc", "a\nb\nC", "b\nC"),
        ("a\nB\nc", "a\nb!\nc", None),
        ("a\nc", "a\nb!\nc", None),
        ("a\nb\nc\nmine", "a\nb\nc\ntheirs", None),
    ],
)
def test_changes_to_different_lines_are_merged(mine, theirs, both):
    assert diff.merged("a\nb\nc", mine, theirs) == diff.merged("a\nb\nc", theirs, mine) == both


@pytest.mark.parametrize(
    ("before", "after", "now", "result"),
    [
        ("a\nb\nc", "a\nb", "A\nb\n\nlater", "A\nb\nc\n\nlater"),
        ("a\nb\nc\n", "a\nB\nc\n", "top\na\nB\nc\n", "top\na\nb\nc\n"),
        ("", "mine", "mine\n\nlater", "later"),
        ("a\n\nb", "a", "a\n\nb\n\nlater", "a\n\nb\n\nlater"),
        ("a\nb\nc", "a\nB\nc", "a\nb\nc\n\nlater", "a\nb\nc\n\nlater"),
        ("a\nb\nc", "a\nB\nc", "a\nB!\nc", None),
    ],
)
def test_a_change_is_taken_back_from_under_later_ones(before, after, now, result):
    assert diff.taken_back(before, after, now) == result
