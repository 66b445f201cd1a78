from pathlib import Path

import pytest

from censuslab import InputError
from censuslab.files import atomic
from censuslab.files.atomic import (
    check_output_file,
    check_output_folder,
    output_file,
    output_folder,
)


def write(path, text, inputs=()):
    with output_file(path, inputs) as draft:
        draft.write_text(text)


def write_all(folder, files, **options):
    with output_folder(folder, **options) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


def contents(folder):
    paths = (p for p in folder.rglob("*") if p.is_file() and ".censuslab" not in p.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in paths}


def test_a_rerun_replaces_our_file_and_keeps_its_permissions(tmp_path):
    path = tmp_path / "new" / "a.csv"
    write(path, "one")
    path.chmod(0o600)
    write(path, "two")
    assert path.read_text() == "two"
    assert path.stat().st_mode & 0o777 == 0o600


def test_foreign_edited_and_input_files_are_kept(tmp_path):
    foreign, edited, source = (tmp_path / name for name in "abc")
    foreign.write_text("mine")
    write(edited, "ours")
    edited.write_text("mine")
    write(source, "mine")
    (tmp_path / "link").symlink_to(source)
    for path, cause in ((foreign, "not an earlier"), (edited, "changed"), (source, "is an input")):
        with pytest.raises(InputError, match=cause):
            check_output_file(path, [tmp_path / "link"])
        with pytest.raises(InputError, match=cause):
            write(path, "new", [tmp_path / "link"])
        assert path.read_text() == "mine"


def test_a_file_that_appears_during_the_work_is_kept(tmp_path):
    path = tmp_path / "a"
    with pytest.raises(InputError), output_file(path) as draft:
        draft.write_text("ours")
        path.write_text("mine")
    assert path.read_text() == "mine"


@pytest.mark.parametrize("output", [output_file, output_folder])
def test_a_failure_leaves_nothing(tmp_path, output):
    with pytest.raises(KeyboardInterrupt), output(tmp_path / "deep" / "out") as draft:
        (draft / "a" if draft.is_dir() else draft).write_text("half")
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


def test_a_file_and_a_folder_are_not_mixed_up(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="not a file"):
        check_output_file(tmp_path)
    with pytest.raises(InputError, match="needs a folder"):
        check_output_file(tmp_path / "file" / "a.csv")
    with pytest.raises(InputError, match="needs a folder"):
        check_output_folder(tmp_path / "file")


def test_a_folder_drops_only_our_stale_files(tmp_path):
    write_all(tmp_path, dict.fromkeys(["kept", "sub/stale", "edited", "input"], "1"))
    write_all(tmp_path, {"other": "1"}, kind="other")
    write(tmp_path / "single", "1")
    (tmp_path / "edited").write_text("mine")
    (tmp_path / "notes").write_text("mine")
    write_all(tmp_path, {"kept": "2"}, inputs=[tmp_path / "input"])
    assert contents(tmp_path) == {
        "kept": "2",
        **dict.fromkeys(["edited", "notes"], "mine"),
        **dict.fromkeys(["input", "other", "single"], "1"),
    }


def test_one_clash_changes_nothing_in_a_folder(tmp_path):
    write_all(tmp_path, {"a": "1", "stale": "1"})
    (tmp_path / "b").write_text("mine")
    with pytest.raises(InputError, match="b exists"):
        check_output_folder(tmp_path, names=["a", "b"])
    with pytest.raises(InputError, match="b exists"):
        write_all(tmp_path, {"a": "2", "b": "2"})
    assert contents(tmp_path) == {"a": "1", "stale": "1", "b": "mine"}


def test_an_equal_file_of_the_user_does_not_become_ours(tmp_path):
    (tmp_path / "a").write_text("1")
    write_all(tmp_path, {"a": "1"})
    write_all(tmp_path, {"b": "1"})
    assert contents(tmp_path) == {"a": "1", "b": "1"}


def test_a_rerun_mends_a_folder_that_was_cut_off(tmp_path, monkeypatch):
    write_all(tmp_path, {"a": "1", "b": "1"})
    replace = Path.replace

    def cut_off(self, target):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(self, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", cut_off)
        write_all(tmp_path, {"a": "2", "b": "2"})
    assert contents(tmp_path) == {"a": "2", "b": "1"}
    assert atomic.unfinished(tmp_path, "output")
    write_all(tmp_path, {"a": "3", "b": "3"})
    assert contents(tmp_path) == {"a": "3", "b": "3"}
    assert not atomic.unfinished(tmp_path, "output")
