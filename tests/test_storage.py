import json
import os
from pathlib import Path

import pytest
from hypothesis import given

import smoothbook as sb
from tests.helpers import random_distribution, seeds

FIXTURES = Path(__file__).parent / "fixtures"
KINDS = {"tree": sb.DecisionTree, "polynomial": sb.Polynomial}


def test_version_1_files_open():
    tree = sb.DecisionTree.load(FIXTURES / "tree-v1.json")
    assert (tree, tree.names) == (sb.DecisionTree((2, -1, (0, 1, -1))), ("rain", "cold", "été"))
    p = sb.Polynomial.load(FIXTURES / "polynomial-v1.json")
    assert (p(sb.cube(2)).tolist(), p.names) == (pytest.approx([-0.75, 0.5, 1.25, 0]), ("a", "b"))


@given(seeds)
def test_saving_and_loading_lose_nothing(tmp_path_factory, seed):
    path = tmp_path_factory.mktemp("saved") / "file.json"
    tree = sb.DecisionTree.random(9, 12, seed).truncate(4)
    for original in (tree, sb.spectrum(tree, random_distribution(9, seed))):
        original.save(path)
        assert type(original).load(path) == original


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("tree", {"version": 2}, "newer than.*Upgrade"),
        ("tree", {"version": "1"}, "damaged"),
        ("tree", {"format": "smoothbook.polynomial"}, "not a smoothbook.tree file"),
        ("tree", {"nodes": [{"bit": 0}, {"leaf": 1}]}, "lacks one of its two branches"),
        ("tree", {"nodes": [{"leaf": 1}, {"leaf": 1}]}, "2 trees"),
        ("tree", {"nodes": None}, "damaged"),
        ("tree", {"names": ["one"]}, "damaged"),
        ("polynomial", {"version": 2}, "newer than"),
        ("polynomial", {"mu": [0, 1]}, "damaged"),
        ("polynomial", {"terms": {}}, "damaged"),
        ("polynomial", {"terms": [{"bits": [0]}]}, "'coefficient' is missing"),
        ("polynomial", {"terms": [{"bits": [7], "coefficient": 1}]}, "reads bit 7"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(tmp_path, kind, change, message):
    document = json.loads((FIXTURES / f"{kind}-v1.json").read_bytes())
    (tmp_path / "file.json").write_text(json.dumps(document | change))
    with pytest.raises(ValueError, match=message):
        KINDS[kind].load(tmp_path / "file.json")


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_short_anywhere_is_refused(tmp_path, kind):
    whole = (FIXTURES / f"{kind}-v1.json").read_bytes().strip()
    for length in range(len(whole)):
        (tmp_path / "file.json").write_bytes(whole[:length])
        with pytest.raises(ValueError, match="damaged"):
            KINDS[kind].load(tmp_path / "file.json")


def test_a_failed_save_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "tree.json"
    sb.DecisionTree(+1).save(path)

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        sb.DecisionTree(-1).save(path)
    assert list(tmp_path.iterdir()) == [path]
    assert sb.DecisionTree.load(path) == sb.DecisionTree(+1)


def test_a_read_only_file_is_kept_and_an_error_names_the_user_s_path(tmp_path):
    path, folder = tmp_path / "tree.json", tmp_path / "folder"
    sb.DecisionTree(+1).save(path)
    path.chmod(0o444)
    folder.mkdir()
    for target in (path, folder):
        with pytest.raises(OSError, match=target.name) as caught:
            sb.DecisionTree(-1).save(target)
        assert ".tmp" not in str(caught.value)
    assert sb.DecisionTree.load(path) == sb.DecisionTree(+1)
    assert set(tmp_path.iterdir()) == {path, folder}
