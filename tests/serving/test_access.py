"""Keys, rates, and other sites' pages."""

import asyncio
import gzip
import logging
import select
import threading
from pathlib import Path

import pytest
from urllib3 import encode_multipart_formdata

from keras_transformer.errors import InputError
from keras_transformer.serving import access, bodies, files, limits
from keras_transformer.serving.access import Access, Keys, RateLimit
from keras_transformer.serving.options import checked_origins

TEXT, LIBRE = {"text": "a"}, {"q": "a", "source": "en", "target": "zh"}
ADA, BOB = {"Authorization": "Bearer ada-key"}, {"Authorization": "bearer  bob-key"}


def test_every_route_needs_a_key_but_those_listed(locked):
    paths = locked.ask("/openapi.json")[1]["paths"]
    open_to_all = {"/health", "/languages", "/frontend/settings", "/download_file/{ticket}"}
    for path in ("/", "/docs", "/health", "/languages", "/frontend/settings"):
        assert locked.ask(path)[0] == 200
    asked = {path: TEXT if "post" in paths[path] else None for path in paths.keys() - open_to_all}
    model = "/v1/models/en-zh"
    asked |= {model: None, f"{model}/metadata": None, f"{model}:predict": {"inputs": ["a"]}}
    for path, body in asked.items():
        is_upload = path == "/translate_file"
        status, answer = locked.upload("a.txt", b"a") if is_upload else locked.ask(path, body)
        wanted = 400 if is_upload or path == "/detect" else 401  # As LibreTranslate does.
        assert (status, "needs an API key" in answer["error"]) == (wanted, True), path


def test_each_protocol_has_its_status_for_a_wrong_key(locked, caplog):
    caplog.set_level(logging.DEBUG)
    status, answer = locked.ask("/translate", TEXT, Authorization="Bearer ada-kez")
    assert (status, locked.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "not valid" in answer["error"] and "ada" not in answer["error"]
    for key in ("ada", "ada-key2", "钥匙", ["ada-key"], 5):
        assert locked.ask("/translate", LIBRE | {"api_key": key})[0] == 403
    assert locked.ask("/translate", LIBRE | {"api_key": "ada-key"})[0] == 200
    assert [locked.ask("/translate", body, **BOB)[0] for body in (TEXT, LIBRE)] == [200, 200]
    assert "ada" not in caplog.text + locked.ask("/metrics", **ADA)[1]


def test_the_key_file_is_followed(locked, key_file, caplog, monkeypatch):
    monkeypatch.setattr(access, "SAVE_SECONDS", 0.1)

    def statuses():
        return [locked.ask("/translate", TEXT, **key)[0] for key in (ADA, BOB)]

    key_file.write_text("bob-key\nsecret with spaces\n")
    assert statuses() == [401, 200]
    assert "Line 2" in caplog.text and "secret" not in caplog.text
    key_file.unlink()
    assert statuses() == [401, 401]
    assert caplog.text.count("nobody can get in") == 1
    key_file.write_text("ada-key\n")
    assert statuses() == [200, 401]
    key_file.write_text("")
    assert statuses() == [401, 401]


def test_an_unreadable_key_file_revokes_its_keys_until_it_can_be_read(key_file, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    known = Keys(key_file)
    with monkeypatch.context() as patch:
        key_file.write_text("ada-key\n")
        patch.setattr(Path, "open", refuse)  # A mode of 0 would not stop root.
        assert not known.holder("ada-key")
    assert known.holder("ada-key")


@pytest.mark.parametrize("midway", [None, "", "bob-key\nada-"], ids=["renamed", "empty", "cut"])
def test_saving_the_key_file_locks_nobody_out(key_file, monkeypatch, midway):
    monkeypatch.setattr(access, "SAVE_SECONDS", 600)
    known = Keys(key_file)
    ada = known.holder("ada-key")

    async def ask_during_a_save():
        if midway is None:
            key_file.rename(key_file.with_suffix(".bak"))
        else:
            key_file.write_text(midway)
        asking = asyncio.create_task(known.settled_holder(["", "ada-key"]))
        await asyncio.sleep(0)
        assert await known.settled_holder(["eve-key"]) is None
        assert not asking.done()
        key_file.write_text("bob-key\nada-key\n")
        return await asking

    assert asyncio.run(ask_during_a_save()) == ada


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_as_people_write_one(key_file, encoding):
    key_file.write_bytes("a#1  # Zoë\r\n\r\n# old\r\n  b=2".encode(encoding))
    known = Keys(key_file)
    let_in = [key for key in ("a#1", "b=2", "old", "# old", "a", "") if known.holder(key)]
    assert let_in == ["a#1", "b=2"]


@pytest.mark.parametrize(
    ("data", "words"),
    [(b"# none\n", "has no key"), (b"a\n\xff\0", "Line 2"), (b"a\n" * 2**20, "over 1 MiB")],
    ids=["empty", "binary", "large"],
)
def test_a_bad_key_file(key_file, data, words):
    key_file.write_bytes(data)
    with pytest.raises(InputError, match=words):
        Keys(key_file)


def test_a_key_given_in_place_of_the_file_is_not_shown(cli):
    result = cli("serve", "--model", "en-zh", "--api-keys", "secret")
    assert "does not exist" in result.error and "secret" not in result.error + result.err


def test_each_key_has_its_own_rate(serve, both_ways, key_file, monkeypatch):
    client = serve(access=Access(Keys(key_file), RateLimit(2)), **both_ways)

    def status(at, key):
        monkeypatch.setattr(access, "monotonic", lambda: at)
        return client.ask("/translate", TEXT, **key)[0]

    assert [status(0, ADA), status(10, ADA), status(15.5, ADA)] == [200, 200, 429]
    assert client.headers["Retry-After"] == "45"
    assert client.ask("/translate", LIBRE | {"api_key": "ada-key"})[0] == 429
    assert [status(16, BOB), *(status(16, {}) for _ in range(3))] == [200, 401, 401, 429]
    assert [status(60, ADA), status(61, ADA), status(200, ADA)] == [200, 429, 200]


def test_with_no_keys_the_rate_is_an_addresss(serve, both_ways):
    client = serve(access=Access(rate=RateLimit(1)), **both_ways)
    assert [client.ask("/translate", LIBRE | {"api_key": key})[0] for key in "ab"] == [200, 429]
    assert [client.ask(path)[0] for path in ("/health", "/metrics")] == [200, 200]
    assert client.ask("/translate", TEXT, X_Forwarded_For="192.0.2.1")[0] == 200  # A local proxy.


def test_other_sites_are_let_in_only_by_name(serve, team, both_ways):
    wiki = {"Origin": "https://wiki.example", "Sec_Fetch_Site": "cross-site"}
    assert team.ask("/translate", LIBRE, **wiki)[0] == 403
    assert "Access-Control-Allow-Origin" not in team.headers
    client = serve(
        access=Access(origins=checked_origins(["https://Wiki.example:443/"])), **both_ways
    )
    for body, status in ((LIBRE, 200), ({"q": ""}, 400)):
        assert client.ask("/translate", body, **wiki)[0] == status
        assert client.headers["Access-Control-Allow-Origin"] == "https://wiki.example"
    assert client.ask("/translate", TEXT, **wiki | {"Origin": "https://else.example"})[0] == 403
    preflight = client.connect()
    asks = {"Method": "POST", "Headers": "authorization,content-type"}
    headers = {f"Access-Control-Request-{name}": value for name, value in asks.items()}
    preflight.request("OPTIONS", "/translate", headers=headers | {"Origin": wiki["Origin"]})
    assert client.receive(preflight)[0] == 200
    with pytest.raises(InputError, match="not an origin"):
        checked_origins(["wiki.example/page"])


def from_page(client, host, origin=None):
    """The status for a page's script, in a browser that sends no Sec-Fetch-Site."""
    return client.ask("/translate", TEXT, Host=host, Origin=origin or f"http://{host}")[0]


def test_a_keyless_server_on_loopback_answers_only_to_its_own_names(serve, both_ways):
    client = serve(access=Access(host="Desk.example"), **both_ways)
    for path in ("/", "/docs", "/health", "/metrics", "/languages", "/v1/models/en-zh", "/none"):
        status, answer = client.ask(path, Host="evil.example:8501")
        assert (status, "--allow-origin" in answer["error"]) == (403, True), path
    for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "nas", "[x"):
        assert from_page(client, host) == 403, host
    for name in ("localhost", "LOCALHOST.", "app.localhost", "127.0.0.1", "[::1]", "desk.example"):
        assert [from_page(client, name), from_page(client, f"{name}:9000")] == [200, 200], name


def test_a_keyless_server_refuses_a_foreign_origin_on_every_route(team):
    for origin in ("https://evil.example", "null", "http://localhost:3000", "http://192.0.2.1"):
        assert from_page(team, "localhost:8501", origin) == 403, origin
        assert team.ask("/languages", Origin=origin, Sec_Fetch_Site="same-origin")[0] == 403


def test_allow_origin_names_a_host_too(serve, both_ways):
    client = serve(access=Access(origins=["https://mt.example"]), **both_ways)
    hosts = ("mt.example", "127.0.0.1:8501", "evil.example")
    assert [from_page(client, host, "https://mt.example") for host in hosts] == [200, 200, 403]
    anyone = serve(access=Access(origins=["*"]), **both_ways)
    assert from_page(anyone, "evil.example", "null") == 200


def test_on_a_network_programs_may_use_any_name_but_pages_may_not(serve, both_ways):
    client = serve(access=Access(host="0.0.0.0", on_loopback=False), **both_ways)
    assert client.ask("/translate", TEXT, Host="mt.corp.example:8501")[0] == 200
    for host in ("localhost:9000", "192.0.2.1:8501", "nas:8501", "nas.local"):
        assert [from_page(client, host), from_page(client, host, "null")] == [200, 403], host
    assert from_page(client, "evil.example:8501") == 403


def test_a_server_with_keys_works_behind_any_proxy(locked):
    for host in ("mt.example", "127.0.0.1:8501"):
        assert (
            locked.ask("/translate", TEXT, Host=host, Origin="https://mt.example", **ADA)[0] == 200
        )


FILE = {"source": "en", "target": "zh", "file": ("a.txt", b"a" + b" " * 20_000)}
KEY = {"api_key": "ada-key"}


def begin_upload(client, fields, path="/translate_file", **headers):
    """Sends all but the end. Gives the connection, and a function that finishes for a status."""
    body, kind = encode_multipart_formdata(fields)
    headers |= {"Content_Type": kind, "Content_Length": str(len(body))}
    connection = client.send(path, body[:-200], **headers)
    client.ask("/health")  # By its answer, the server has taken up the upload.

    def finish():
        connection.send(body[-200:])
        return client.receive(connection)[0]

    return connection, finish


def test_unfinished_uploads_with_no_key_take_no_place(locked):
    strangers = [begin_upload(locked, FILE) for _ in range(limits.OPEN_UPLOADS + 1)]
    assert [begin_upload(locked, form)[1]() for form in (KEY | FILE, FILE | KEY)] == [200, 200]
    assert {finish() for _, finish in strangers} == {400}


def test_when_memory_is_full_the_oldest_body_with_no_key_is_dropped(locked, monkeypatch):
    monkeypatch.setattr(limits, "ARRIVING_BYTES", 110_000)  # Five of these forms.
    holders = [
        begin_upload(locked, KEY | FILE),
        begin_upload(locked, FILE, **ADA),
        begin_upload(locked, FILE, "/translate_file?api_key=ada-key"),
    ]
    oldest = [
        begin_upload(locked, {"api_key": "eve-key"} | FILE, path)
        for path in ("/translate_file", "/translate", "/detect")
    ]
    _, finish_newest = begin_upload(locked, FILE)
    holders.append(begin_upload(locked, FILE | KEY))
    for connection, _ in oldest:
        assert (locked.receive(connection)[0], locked.headers["Retry-After"]) == (503, "1")
    assert [finish() for _, finish in holders] == [200] * 4
    assert finish_newest() == 400


def test_callers_with_no_key_share_one_thread(locked, monkeypatch):
    gate, unpacked = threading.Event(), bodies.unpacked
    monkeypatch.setattr(bodies, "unpacked", lambda *given: gate.wait(60) and unpacked(*given))
    packed = gzip.compress(b"q=a")
    strangers = [locked.send("/detect", packed, Content_Encoding="gzip") for _ in range(40)]
    try:  # asyncio has at most 32 threads.
        assert begin_upload(locked, KEY | FILE)[1]() == 200
        assert not select.select([each.sock for each in strangers], [], [], 0)[0]
    finally:
        gate.set()
    assert {locked.receive(each)[0] for each in strangers} == {400}


def test_callers_with_no_key_use_up_no_key_holders_rate(serve, both_ways, key_file):
    client = serve(access=Access(Keys(key_file), RateLimit(1)), **both_ways)
    assert [begin_upload(client, x)[1]() for x in (FILE, FILE, FILE | KEY)] == [400, 429, 200]


def test_files_that_are_being_translated_are_limited(serve, both_ways, monkeypatch):
    monkeypatch.setattr(limits, "OPEN_UPLOADS", 1)
    client, gate, parsed = serve(**both_ways), threading.Event(), threading.Event()
    read = files.read_upload
    monkeypatch.setattr(
        files, "read_upload", lambda *x: parsed.set() or (gate.wait(60) and read(*x))
    )
    _, finish_late = begin_upload(client, FILE)
    body, kind = encode_multipart_formdata(FILE)
    first = client.send("/translate_file", body, Content_Type=kind)
    parsed.wait(60)
    statuses = [finish_late(), client.upload("a.txt", b"a")[0]]
    gate.set()
    assert [*statuses, client.receive(first)[0]] == [503, 503, 200]
