"""No command deletes or overwrites a file that it did not write, or that was edited since."""

import fcntl
import os
import shutil
import stat

import pytest

from helpers.campaigns import PATTERNS, SEED, Mock, bare_python, files, sql  # noqa: F401


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    return Mock(tmp_path_factory.mktemp("files") / "mock")


@pytest.fixture(scope="module")
def finished(graftsmith, mock):
    graftsmith(*mock.run(mock.folder.parent / "campaign", "-n", 30), status=1)
    return mock.folder.parent / "campaign"


@pytest.fixture
def campaign(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "campaign")


@pytest.fixture
def gen(graftsmith, mock, tmp_path):
    def generate(*more, status=0):
        return graftsmith("gen", *mock.run(tmp_path / "batch", "-n", 3, *more)[1:], status=status).stderr

    generate()
    return generate


def test_convert_refuses_its_input_by_any_name(graftsmith, write, tmp_path):
    library = write("lib.gs", "# Mine.\n" + PATTERNS + SEED)
    (tmp_path / "soft.gs").symlink_to(library)
    (tmp_path / "hard.gs").hardlink_to(library)
    before = files(tmp_path)
    for output in ("lib.gs", "soft.gs", "hard.gs", f"../{tmp_path.name}/lib.gs"):
        refusal = graftsmith("convert", library, "-o", tmp_path / output, status=2).stderr
        assert f"{output}: error: this is an input of the command" in refusal
    assert files(tmp_path) == before


def test_a_replaced_file_keeps_its_mode_and_its_links(graftsmith, write, tmp_path):
    private = write("private.gs", "old")
    private.chmod(0o600)
    (tmp_path / "link.gs").symlink_to(private)
    graftsmith("convert", write("seed.gs", SEED), "-o", tmp_path / "link.gs")
    assert "MatMul" in private.read_text() and stat.S_IMODE(private.stat().st_mode) == 0o600
    assert (tmp_path / "link.gs").is_symlink()


def test_named_outputs_refuse_stores_and_inputs(graftsmith, mock, campaign, write, tmp_path):
    store, known = campaign / "campaign.sqlite", write("known.txt", "version 1\n")
    copy = shutil.copy(store, tmp_path / "backup.db")
    before = files(tmp_path), files(mock.folder)
    for arguments, message in [
        (["report", campaign, "--junit", store], "belongs to a store"),
        (["report", campaign, "--junit", copy], "belongs to a store"),
        (["report", campaign, "--write-known", store], "belongs to a store"),
        (["report", campaign, "--known", known, "--junit", known], "is an input"),
        (
            ["merge", campaign, "-o", tmp_path / "new", "--junit", tmp_path / "new/campaign.sqlite"],
            "belongs to a store",
        ),
        (mock.run(campaign, "-n", 31, "--save-cost-model", store), "belongs to a store"),
        (mock.run(campaign, "-n", 31, "--junit", mock.folder / "patterns.gs"), "is an input"),
        (mock.run(campaign, "-n", 31, "--save-cost-model", mock.script), "is an input"),
    ]:
        assert f"error: this {message}" in graftsmith(*arguments, status=2).stderr
    assert (files(tmp_path), files(mock.folder)) == before


def test_an_edited_report_is_left_alone(graftsmith, mock, campaign):
    page = campaign / "report.html"
    page.write_text(edited := page.read_text() + "<p>Mine.</p>")
    warning = graftsmith(*mock.run(campaign, "-n", 40), status=1).stderr
    assert "report.html: warning: this file was edited, so it is left alone; the current one is report.new" in warning
    assert page.read_text() == edited and (campaign / "report.new.html").exists()
    page.unlink()
    graftsmith("report", campaign)
    assert [path.name for path in campaign.glob("*.html")] == ["report.html"]


def test_a_resume_restores_files_and_keeps_notes_and_edits(graftsmith, mock, campaign):
    shutil.rmtree(campaign / "invalid")
    (campaign / "findings/1/repro.py").unlink()
    (campaign / "findings/1/report.md").write_text("edited")
    (campaign / "findings/1/notes.txt").write_text("filed")
    (campaign / "findings/2/model.onnx").write_text("my variant")
    before = files(campaign)
    report = graftsmith.json(*mock.run(campaign, "-n", 30, "--profile", "nightly"), status=1)
    after = files(campaign)
    assert all(after[name] == data for name, data in before.items() if name.startswith("findings"))
    assert {"findings/1/repro.py", "invalid/1/model.onnx"} <= after.keys()
    assert report["replayed"]["failing"] == len(report["findings"])


def test_a_folder_made_by_hand_keeps_its_number(graftsmith, mock, finished, tmp_path):
    out = tmp_path / "out"
    graftsmith(*mock.run(out, "-n", 0))
    shutil.copytree(finished / "findings/2", out / "findings/1")
    (out / "findings/2").mkdir()
    before = files(out / "findings/1")
    report = graftsmith.json(*mock.run(out, "-n", 30), status=1)
    assert min(finding["id"] for finding in report["findings"]) == 3
    assert files(out / "findings/1") == before and not files(out / "findings/2")


def test_a_smaller_example_replaces_only_what_is_untouched(graftsmith, mock, campaign, tmp_path):
    sql(campaign, "UPDATE examples SET nodes = 99")
    sql(campaign, "UPDATE files SET data = data || 'larger' WHERE path IN ('report.md', 'repro.py')")
    sql(campaign, "INSERT INTO files VALUES ('finding', 1, 'test_data_set_0/input_9.pb', 'stale')")
    graftsmith(*mock.run(campaign, "-n", 30), status=1)
    folder = campaign / "findings/1"
    assert (folder / "test_data_set_0/input_9.pb").exists()
    (folder / "report.md").write_text("edited")
    graftsmith(*mock.run(tmp_path / "smaller", "-n", 30), status=1)
    graftsmith("merge", tmp_path / "smaller", "-o", campaign)
    left = files(folder)
    assert left["report.md"] == b"edited" and left["report.new.md"].startswith(b"# ")
    assert b"larger" not in left["repro.py"] and "test_data_set_0/input_9.pb" not in left


def test_gen_refuses_to_replace_its_seeds(gen, tmp_path):
    before = files(tmp_path)
    for corpus in (tmp_path / "batch", tmp_path, tmp_path / "batch/000001/model.onnx"):
        assert "model.onnx: error: this is an input of the command" in gen("--corpus", corpus, status=2)
    assert files(tmp_path) == before


@pytest.mark.parametrize("name", ["000001/model.onnx", "manifest.jsonl", "000007/model.onnx"])
def test_gen_refuses_an_edited_batch(gen, tmp_path, name):
    path = tmp_path / "batch" / name
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as file:
        file.write("\n")
    before = files(tmp_path)
    assert f"{name}: error: this file was added or edited after the batch was written" in gen(status=2)
    assert files(tmp_path) == before


def test_gen_replaces_a_batch_from_which_tests_were_removed(gen, tmp_path):
    whole = files(tmp_path)
    shutil.rmtree(tmp_path / "batch/000001")
    gen()
    assert files(tmp_path) == whole


def test_gen_refuses_a_folder_that_another_writes_to(gen, tmp_path):
    folder = os.open(tmp_path / "batch", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    before = files(tmp_path)
    assert "batch: error: the folder is busy" in gen("--seed", 2, status=2)
    os.close(folder)
    assert files(tmp_path) == before


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8-sig", "\n"), ("utf-8-sig", "\r\n"), ("utf-8", "\r")])
def test_known_findings_are_read_as_editors_save_them(graftsmith, campaign, tmp_path, encoding, ending):
    known = tmp_path / "known.txt"
    graftsmith("report", campaign, "--write-known", known)
    text = known.read_text()
    known.write_bytes(saved := text.replace("\n", ending).encode(encoding))
    assert graftsmith.json("report", campaign, "--known", known, "--write-known", known)["new_findings"] == 0
    assert known.read_bytes().startswith(saved) and len(known.read_bytes()) <= len(saved) + 1
    known.write_text(text, encoding="utf-16")
    assert "known.txt: error: this is not UTF-8" in graftsmith("report", campaign, "--known", known, status=2).stderr


def test_a_worker_that_prints_in_a_loop_does_not_fill_memory(graftsmith, write, tmp_path):
    noisy, seen = Mock(tmp_path / "mock"), tmp_path / "size"
    flood = f"""for _ in range(200):
            os.write(2, bytes(2**19))
        while os.fstat(2).st_size > 2**25:
            time.sleep(0.01)
        Path({str(seen)!r}).touch()"""
    noisy.script.write_text(noisy.script.read_text().replace("time.sleep(DELAY)", flood))
    graftsmith("replay", write("seed.gs", SEED), "--target", noisy.script)
    assert seen.exists()
