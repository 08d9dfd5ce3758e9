import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import spatialclust as sc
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


@pytest.fixture(scope="module")
def grid(gauges):
    return sc.interpolate(sc.read_nodes(gauges, crs=27700), "rain", cell=1000, method="idw", k=1)


def files_in(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("suffix", [*TABLE_SUFFIXES, ".tif"])
def test_a_name_is_never_taken_for_a_uri(result, grid, tmp_path, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    (folder := Path("zip:a!b;c")).mkdir()
    (bystander := Path(f"final{suffix}")).write_text("mine")
    for path in (Path(f"v2!final{suffix}"), Path(f"final;2{suffix}"), folder / f"final{suffix}"):
        (grid if suffix == ".tif" else result).to_file(path)
        assert path.stat().st_size > 100
        assert suffix == ".tif" or len(sc.read_nodes(path.absolute(), variables=["rain"])) == len(result.nodes)
    assert bystander.read_text() == "mine"
    assert not list(tmp_path.rglob(".spatialclust*"))


@pytest.mark.parametrize("suffix", [*TABLE_SUFFIXES, ".tif", ".png"])
def test_a_full_disk_is_an_error_that_leaves_the_old_file(result, grid, tmp_path, suffix):
    resource, made = pytest.importorskip("resource"), grid if suffix == ".tif" else result
    made.to_file(path := tmp_path / f"out{suffix}")
    before, limits = files_in(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    size = max(map(len, before.values()))
    for room in (size // 3, size * 9 // 10, size - (30 if suffix == ".xlsx" else 1)):  # it holds the time
        for target in (path, path.with_stem("new")) if suffix == ".gpkg" else (path,):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
            try:
                with pytest.raises(InputError, match="Cannot write"):
                    made.to_file(target, overwrite=True)
            finally:
                resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            assert files_in(tmp_path) == before


def test_what_described_the_old_file_goes_with_it(result, grid, tmp_path):
    stale = ["a.tif.ovr", "a.tif.aux.xml", "b.qix", "b.sbn", "b.DBF", "c.csvt"]
    for name in ["a.tif", "b.shp", "c.csv", "a.txt", *stale]:
        (tmp_path / name).write_text("old")
    for made, name in [(grid, "a.tif"), (result, "b.shp"), (result, "c.csv")]:
        made.to_file(tmp_path / name, overwrite=True)
    assert [name for name, content in files_in(tmp_path).items() if content == b"old"] == ["a.txt"]


def test_a_shapefile_s_parts_are_replaced_together_or_not_at_all(result, tmp_path, monkeypatch):
    def locked(self, target):
        if target == tmp_path / "a.shp":
            raise PermissionError("locked")
        return move(self, target)

    (tmp_path / "a.dbf").write_text("old")
    with pytest.raises(InputError, match=r'a\.dbf" already exists'):
        result.to_file(tmp_path / "a.shp")
    move = Path.replace
    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="locked"):
        result.to_file(tmp_path / "a.shp", overwrite=True)
    assert files_in(tmp_path) == {"a.dbf": b"old"}


def test_no_run_replaces_a_file_that_it_reads(result, gauges, tmp_path):
    gauges.to_csv(table := tmp_path / "in.csv", index=False)
    (link := tmp_path / "link.csv").hardlink_to(table)
    result.to_file(shapefile := tmp_path / "in.shp")
    before, changed = files_in(tmp_path), sc.read_nodes(table).take(np.arange(20))
    for source, target in [(table, table), (table, link), (changed, table), (tmp_path, shapefile)]:
        with pytest.raises(InputError, match="would replace the input"):
            sc.cluster(
                source if source is changed else sc.read_nodes(source, variables="rain"), 2, method="ward"
            ).to_file(target, overwrite=True)
    assert files_in(tmp_path) == before


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without a signal")
def test_sigterm_leaves_nothing_and_still_ends_the_process(tmp_path):
    script = (
        "import signal, sys; from spatialclust.write.files import replacing\n"
        "with replacing(sys.argv[1], False) as draft: draft.touch(); signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "a.csv"]).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())
