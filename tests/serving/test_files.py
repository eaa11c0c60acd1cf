"""`/translate_file`, and the download that it leads to."""

import gc
import gzip
import io
import logging
import tempfile
import zipfile

import docx
import pytest
from urllib3 import encode_multipart_formdata

from keras_transformer.serving import files, limits


def zipped(name, data):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, data)
    return stream.getvalue()


def test_a_file_comes_back_once_and_nothing_stays(locked, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    status, answer = locked.upload("guide.md", b"# Go\n\n    code\n", api_key="ada-key")
    assert (status, answer["warnings"], list(scratch.iterdir())) == (200, [], [])
    assert locked.download(answer) == "# GO中\n\n    code\n".encode()
    assert locked.headers["Content-Disposition"] == 'attachment; filename="guide.zh.md"'
    assert locked.download(answer) == 404


@pytest.mark.parametrize(
    ("name", "text", "counts"),
    [
        ("a.po", 'msgid "Go"\nmsgstr "走"\n\nmsgid "Stop"\nmsgstr ""\n', [1, 1, 0, 0]),
        ("a.po", 'msgid "Go"\nmsgstr "走"\n', [0, 1, 0, 0]),
        ("a.md", "Go\n\n" + "a" * 1000, [2, 0, 0, 1]),
        ("a.md", "    code\n", [0, 0, 0, 0]),
    ],
)
def test_the_counts_are_the_commands(team, both_ways, tmp_path, name, text, counts):
    (source := tmp_path / name).write_text(text, "utf-8")
    report = both_ways["en_zh"].translate_file(source, out := tmp_path / f"zh.{name}")
    answer = team.upload(name, text.encode(), model="")[1]
    assert answer["segments"] == dict(
        zip(["translated", "kept", "reused", "to_check"], counts, strict=True)
    )
    assert f"Wrote {out}. {answer['summary']}" == " ".join(report.summary(out))


def test_a_file_that_is_not_fetched_is_dropped(team, monkeypatch):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0)
    assert team.download(team.upload("a.txt", b"a")[1]) == 404


def test_word_with_its_language_detected(team):
    document = docx.Document()
    document.add_paragraph().add_run("你好").bold = True
    document.save(stream := io.BytesIO())
    answer = team.upload("a.DOCX", stream.getvalue(), source="auto", target="en")[1]
    [run] = docx.Document(io.BytesIO(team.download(answer))).paragraphs[0].runs
    assert (run.text, run.bold) == ("你好 in English", True)


def test_a_file_may_pass_a_requests_limit_and_its_warnings_have_places(team):
    lines = [f"Line {number}." for number in range(limits.SENTENCES + 1)]
    answer = team.upload("a.txt", "\n".join([*lines, "", "a" * 1000]).encode())[1]
    assert team.download(answer).decode().splitlines()[:-2] == [f"{x.upper()}中" for x in lines]
    assert answer["warnings"][0].startswith('line 1027, "aaa')
    assert ": Truncated" in answer["warnings"][0]


def test_a_name_stays_text_and_a_page_is_never_shown(team):
    answer = team.upload("..\\../说明 <b>.html", b"<script>go()</script><p>a</p>")[1]
    assert team.download(answer) == "<script>go()</script><p>A中</p>".encode()
    name = "%E8%AF%B4%E6%98%8E%20%3Cb%3E.zh.html"
    assert team.headers["Content-Disposition"] == f"attachment; filename*=UTF-8''{name}"
    assert team.headers["Content-Type"] == "application/octet-stream"


def test_bad_files_get_the_cause_under_their_own_names(team, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    monkeypatch.setattr(limits, "TEXT_FILE_BYTES", 10_000)
    monkeypatch.setattr(limits, "UPLOAD_BYTES", 15_000)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 20_000)
    monkeypatch.setattr(limits, "FILE_CHARACTERS", 100)
    for name, data, fields, status, words in [
        ("secret.pdf", b"%PDF", {}, 400, "Save it as one of"),
        ("secret.txt", b"", {}, 400, "secret.txt is empty"),
        ("secret.docx", b"PK\3\4 cut", {}, 400, "secret.docx"),
        ("secret.json", b'{"secret": ', {}, 400, "secret.json"),
        ("secret.txt", b"a", {"target": "fr"}, 400, "en to zh"),
        ("secret.txt", b"a", {"target": "en"}, 400, "already"),
        ("secret.txt", b"a", {"encoding": "none"}, 400, "encoding"),
        ("secret.txt", b"a" * 101, {}, 413, "101 characters"),
        ("secret.txt", b"a" * 10_001, {}, 413, "0.01 MB"),
        ("secret.txt", gzip.compress(b"a" * 10_001), {}, 413, "0.01 MB"),
        ("secret.docx", b"a" * 15_001, {}, 413, "0.015 MB"),
        ("secret.docx", zipped("word/document.xml", b" " * 20_001), {}, 413, "unpacks"),
    ]:
        found, answer = team.upload(name, data, **fields)
        assert (found, words in answer["error"]) == (status, True), answer
        assert tempfile.gettempdir() not in answer["error"]
    assert "secret" not in caplog.text


def test_bad_forms(team):
    whole, kind = encode_multipart_formdata({"source": "en", "file": ("a.txt", b"a")})
    for body, content_type, words in [
        (whole, kind, '"target": Field required'),
        (whole[:-20], kind, "cut short"),
        (whole, "multipart/form-data", "damaged"),
        (*encode_multipart_formdata({"file": "a.txt"}), 'no "file"'),
        (b"{}", "application/json", "curl -F"),
    ]:
        status, answer = team.ask("/translate_file", body, Content_Type=content_type)
        assert (status, words in answer["error"]) == (400, True), answer
    large = team.connect()
    large.request("POST", "/translate_file", headers={"Content-Length": 2 * limits.UPLOAD_BYTES})
    error = "The file is over the limit of 5 MB, or 20 MB for a Word file. Send it in parts."
    assert team.receive(large) == (413, {"error": error})


def test_full_garbage_collections_wait_for_a_file_even_if_it_fails(team, monkeypatch):
    usual, seen = gc.get_threshold(), []

    def read_upload(*_):
        seen.append(gc.get_threshold())
        raise limits.Refusal(400, "Damaged.")

    monkeypatch.setattr(files, "read_upload", read_upload)
    assert team.upload("a.md", b"Go.")[0] == 400
    assert seen[0][2] > 10**6 and gc.get_threshold() == usual
