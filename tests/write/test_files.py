import pytest

from spatialclust import InputError
from spatialclust.write.files import TABLE_SUFFIXES, check_target, replacing


@pytest.mark.parametrize(
    ("name", "cause"),
    [("old.csv", "already exists"), ("a.xyz", r"\.gpkg"), ("no/a.csv", "no folder"), ("folder.csv", "is a folder")],
)
def test_bad_targets_are_refused(tmp_path, name, cause):
    (tmp_path / "old.csv").touch()
    (tmp_path / "folder.csv").mkdir()
    with pytest.raises(InputError, match=cause):
        check_target(tmp_path / name, False, TABLE_SUFFIXES)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, RuntimeError])
def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, failure):
    def write():
        with replacing(path, True) as draft:
            draft.write_text("half")
            draft.with_suffix(".journal").touch()
            raise failure

    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(failure):
        write()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_replaced_file_stays_private(tmp_path):
    path = tmp_path / "a.csv"
    path.touch(0o600)
    mode = path.stat().st_mode
    with replacing(path, True) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode) == ("new", mode)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    def write():
        with replacing(path, False) as draft:
            draft.write_text("ours")
            path.write_text("theirs")

    path = tmp_path / "a.csv"
    with pytest.raises(InputError, match="already exists"):
        write()
    assert path.read_text() == "theirs"


def test_an_open_geopackage_is_not_replaced(tmp_path):
    (tmp_path / "a.gpkg").touch()
    (tmp_path / "a.gpkg-wal").touch()
    with pytest.raises(InputError, match="open in another program"):
        check_target(tmp_path / "a.gpkg", True, TABLE_SUFFIXES)
