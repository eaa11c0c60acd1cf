"""Which files of a folder are translated, copied or passed over."""

import json

import pytest

from keras_transformer.translation.projects.tree import format_in_tree
from projects import Model

AS_THEY_ARE = {
    "deps.txt": "pytest\nblack  # Formats the code.\nnumpy>=1.2\n-r base.txt\n",
    "requirements.txt": "numpy\npandas\n",
    "crawl.txt": "User-agent: *\nDisallow: /admin\n",
    "build.txt": "cmake_minimum_required(VERSION 3.10)\nproject(shop)\nadd_library(a\n  a.c\n)\n",
    "terms.txt": "MIT License\n\nPermission is hereby granted.\n",
    "legal.md": "Copyright (c) 2020 Acme\n\nRedistribution and use in source and binary forms...",
    "app.json": '{"compilerOptions":{"strict":true,"module":"commonjs","jsx":"react"}}',
    "base.json": '{\n  // For the server.\n  "extends": "./tsconfig.json",\n}',
    "manifest.json": '{"name":"My shop","display":"standalone","start_url":"/","color":"white"}',
    "package.json": '{"name":"shop","version":"1.0.0","description":"A shop","main":"index.js"}',
}
TRANSLATED = {
    "requirements.txt": "You need a ticket.\n\nBring it along (printed).\n",
    "fruit.txt": "apple\npear\n",
    "README.md": "# Shop\n\nSells things.\n\n## License\n\nPermission is hereby granted.\n",
    "guide.md": "<!-- Copyright Acme. Licensed under the Apache License -->\n# Guide\n",
    "package.json": '{"send": "Send the package", "track": "Track it", "ok": "ok"}',
    "en.json": '{"greeting": "hello"}',
}


@pytest.mark.parametrize(("files", "expected"), [(AS_THEY_ARE, False), (TRANSLATED, True)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_is_judged_by_what_it_holds(tmp_path, files, expected, encoding):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding, newline="\r\n")
        assert bool(format_in_tree(tmp_path / name)) == expected, name


def test_real_documents_are_all_translated(shared_data):
    for path in (shared_data / "documents").glob("*/*.*"):
        assert format_in_tree(path) not in (None, "JSON settings"), path


def test_only_the_labels_of_settings_are_translated(tmp_path):
    category = {"label": "Getting started", "position": 2, "link": {"type": "generated-index"}}
    (tmp_path / "en").mkdir()
    (tmp_path / "en/_category_.json").write_text(json.dumps(category))
    Model().translate_file(tmp_path / "en", tmp_path / "de")
    found = json.loads((tmp_path / "de/_category_.json").read_text())
    assert found == category | {"label": "GETTING STARTED"}


def test_links_that_lead_out_or_nowhere_are_named_and_not_followed(tmp_path):
    (source := tmp_path / "en/part").mkdir(parents=True)
    for path in (tmp_path / "private", source / ".env", source / "a.md"):
        path.write_text("Hello.")
    links = {"logo.png": "../../private", "env.txt": ".env", "up": "..", "lost.md": "no.md"}
    for name, target in (links | {"b.md": "a.md"}).items():
        (source / name).symlink_to(target)
    report = Model().translate_file(source, tmp_path / "de")
    assert sorted(path.name for path in (tmp_path / "de").glob("[!.]*")) == ["a.md", "b.md"]
    assert [x.split()[0] for x in report.warnings] == [str(source / x) for x in sorted(links)]


def test_a_copy_follows_its_source_until_someone_changes_it(tmp_path):
    (source := tmp_path / "en").mkdir()
    (source / "a.md").write_text("Hello.")
    out = tmp_path / "de/logo.png"
    for version in ("first", "second"):
        (source / "logo.png").write_text(version)
        Model().translate_file(source, out.parent)
        assert out.read_text() == version
    out.write_text("localised")
    (source / "logo.png").write_text("third")
    report = Model().translate_file(source, out.parent)
    assert (out.read_text(), report.left) == ("localised", [out])
    assert "its source has changed" in report.warnings[0]
