import html
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from garbling import garbled
from keras_transformer.errors import InputError
from keras_transformer.formats.subtitles import read_srt, read_vtt

TAG = re.compile(r"</?[a-z][^<>]*>|\{\\[^{}]*\}")


def file_of(*texts, vtt=False, seconds=1):
    times = [f"00:{n * seconds // 60:02}:{n * seconds % 60:02}" for n in range(len(texts))]
    cues = [
        f"{n + 1}\n{t},000 --> {t},900\n{s}\n"
        for n, (t, s) in enumerate(zip(times, texts, strict=True))
    ]
    text = "\n".join(cues)
    return "WEBVTT\n\n" + re.sub(r"(:\d\d),", r"\1.", text) if vtt else text


def read(text, lang=None):
    return (read_vtt if text.startswith("WEBVTT") else read_srt)(text, "film", lang)


def shouted(pieces):
    return tuple(piece.upper() if isinstance(piece, str) else piece for piece in pieces)


def translated(text, translate=shouted, lang=None):
    document = read(text, lang)
    return document.write([translate(segment.pieces) for segment in document.segments]).decode()


def seen(*texts, **options):
    segments = read(file_of(*texts, **options)).segments
    return ["".join(getattr(piece, "code", piece) for piece in s.pieces) for s in segments]


def blocks(text):
    """As a player reads them: all down to the times, and the text below."""
    parts = re.split(r"\n\n+", text.replace("\r\n", "\n").strip("\n"))
    found = [re.fullmatch(r"(.*?-->[^\n]*)\n(.*)", part, re.DOTALL) for part in parts]
    return [cue.groups() if cue else (part, "") for cue, part in zip(found, parts, strict=True)]


def said(text):
    return [words for head, words in blocks(text) if "-->" in head]


def check(text, rng):
    assert translated(text, tuple) == text
    garbage = translated(text, lambda pieces: garbled(pieces, rng))
    assert [head for head, _ in blocks(garbage)] == [head for head, _ in blocks(text)]
    assert set(re.findall("<[a-z].*?>", garbage)) == set(re.findall("<[a-z].*?>", text))
    for old, new in zip(said(text), said(garbage), strict=True):
        assert bool(TAG.sub("", new).strip()) == bool(old)
        assert "-->" not in new
        assert all(new.count(f"<{name}>") == new.count(f"</{name}>") for name in "ib")


def test_real_files_come_back_the_same_or_valid(shared_data):
    paths = [*shared_data.glob("documents/srt/*"), *shared_data.glob("documents/vtt/*")]
    assert paths
    for path in paths:
        check(path.read_bytes().decode("utf-8-sig"), random.Random(0))


LINES = st.builds(
    "{}{}".format,
    st.sampled_from(["", "", "- ", "ANN: "]),
    st.lists(
        st.sampled_from(
            ["we go", "Home.", "你好。", "<i>so <b>very</b> far</i>", "1,250", "[bang]"]
        ),
        min_size=1,
        max_size=4,
    ).map(" ".join),
)
CUES = st.lists(st.lists(LINES, min_size=1, max_size=2).map("\n".join), min_size=1, max_size=6)


@given(CUES, st.booleans(), st.integers())
def test_generated_files_come_back_the_same_or_valid(cues, vtt, seed):
    text = file_of(*cues, vtt=vtt)
    check(text, random.Random(seed))
    before, after = (TAG.sub("", "".join(said(each))) for each in (text, translated(text)))
    assert re.sub(r"\s|…", "", after) == re.sub(r"\s", "", before.upper())


def test_a_sentence_is_one_segment_wherever_the_cues_cut_it():
    assert seen("Hello there. We went\nto see Dr.", "Lee in town. It", "rained...", "a lot.") == [
        "Hello there.",
        "We went to see Dr. Lee in town.",
        "It rained... a lot.",
    ]
    assert seen("我们去\n城里", "看医生。好") == ["我们去城里看医生。", "好"]


def test_a_new_speaker_a_sound_or_a_pause_ends_a_sentence():
    assert seen("so I", "- No\n- Yes", "[bang]", "then", "BOB: Hi") == [
        "so I",
        "No",
        "Yes",
        "bang",
        "then",
        "Hi",
    ]
    assert seen("so I", "went", seconds=10) == ["so I", "went"]


def test_a_sentence_that_never_ends_is_cut_into_bounded_runs():
    assert [len(run.split()) for run in seen(*["the"] * 20)] == [8, 8, 4]


@pytest.mark.parametrize(
    "cues",
    [
        ["你吃饭了吗", "我还没吃", "那我们一起去吧", "外面下雨了", "我有一把伞"],
        ["你吃饭了吗？", "我还没有吃饭", "那我们一起去吧！", "外面下雨了，", "iPad在家里"],
        ["三年后", "大家早上好。"],
        ["THREE YEARS LATER", "Good morning, everyone.", "London, 1942", "I came home."],
        ["A hotel in 北京", "Good morning."],
        ["THE NEXT DAY", "and so we left."],
        ["Have you eaten", "Not yet", "Then come with me", "I have an umbrella"],
        ["have you eaten", "not yet", "then come with me", "I have an umbrella"],
    ],
)
def test_a_missing_full_stop_alone_joins_no_cues(cues):
    assert seen(*cues) == cues


@pytest.mark.parametrize(
    "cues",
    [
        ["We took the train to", "Paris."],
        ["When it rains,", "Ann stays at home."],
        ["Nobody has ever really asked", "Ann what Ann wants."],
        ["It cost us", "20 pounds."],
        ["WE WENT DOWN", "TO THE SEA."],
    ],
)
def test_a_sentence_that_shows_that_it_runs_on_is_joined(cues):
    assert seen(*cues) == [" ".join(cues)]


def test_a_sound_keeps_its_place_and_its_brackets():
    cues = ["[door closes]", "<i>(sighs)</i>\nwho is it?", "[laughs] call f(x)", "好的【笑】"]
    assert seen(*cues) == [
        "door closes",
        "sighs",
        "who is it?",
        "laughs",
        "call f(x)",
        "好的",
        "笑",
    ]
    assert said(translated(file_of(*cues), lambda _: ("x",))) == [
        "[x]",
        "<i>(x)</i>\nx",
        "[x] x",
        "x【x】",
    ]


@pytest.mark.parametrize(
    ("translation", "wanted"),
    [
        ("aa bb cc dd ee ff", ["aa bb", "cc dd ee ff"]),
        ("aa bb cc dd ee, ff gg hh ii jj kk ll", ["aa bb cc dd ee,", "ff gg hh ii jj kk ll"]),
        ("Donaudampfschifffahrt ja", ["Donaudampfschifffahrt", "ja"]),
        ("我们今天去，然后明天一起回家。", ["我们今天去，", "然后明天一起回家。"]),
        ("用Python3.11写了1,250行。", ["用Python3.11", "写了1,250行。"]),
        ("Ja.", ["Ja.", "…"]),
    ],
)
def test_a_translation_is_dealt_back_in_proportion(translation, wanted):
    assert (
        said(translated(file_of("one two", "three four five"), lambda _: (translation,))) == wanted
    )


def test_a_long_cue_gets_two_even_lines():
    (cue,) = said(translated(file_of("Hi."), lambda _: ("word " * 12,)))
    assert cue.split("\n") == [" ".join(["word"] * 6)] * 2


def test_styling_that_is_cut_is_closed_and_opened_again():
    text = file_of('a <font color="red">b</font>', "c d")
    result = translated(text, lambda p: ("w ", p[1], "x y", p[3], " z"))
    assert said(result) == ['w <font color="red">x</font>', '<font color="red">y</font> z']


def test_styling_and_speakers_around_a_cue_stay_with_it():
    cues = ["{\\an8}<i>we go\nthere</i>", "<i>at once.</i>", "<i>- yes.\n- no.</i>", ">> ANN: go."]
    assert seen(*cues) == ["we go there at once.", "yes.", "no.", "go."]
    assert said(translated(file_of(*cues))) == [
        "{\\an8}<i>WE GO THERE</i>",
        "<i>AT ONCE.</i>",
        "<i>- YES.\n- NO.</i>",
        ">> ANN: GO.",
    ]


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_webvtt_keeps_all_but_the_words(newline):
    text = (
        "WEBVTT - a film\nLanguage: {}\n\nSTYLE\n::cue(b) {{ color: red }}\n\nREGION\nid:top\n\n"
        "NOTE not\nspoken\n\nintro\n00:01.000 --> 00:02.000 line:0 region:top\n"
        "<v.loud Ann> {} &amp; <c.x>{}</c></v>\n\n\n00:03.000 --> 00:04.000\n\n"
        "00:05.000 --> 00:06.000\n \n{}"
    ).replace("\n", newline)
    assert read(text.format("en", *"abc")).source_lang == "en"
    assert translated(text.format("en", *"abc"), lang="de") == text.format("de", *"ABC")


def test_karaoke_times_keep_their_cue_and_order():
    text = file_of("a <00:00.300>b <00:00.600>c", "d", vtt=True)
    assert re.findall("<.*?>", said(translated(text, lambda p: p[::-1]))[0]) == [
        "<00:00.300>",
        "<00:00.600>",
    ]


def test_what_the_model_writes_stays_text():
    (cue,) = said(translated(file_of("a", vtt=True), lambda _: ("<b> &amp;\n\n--> c",)))
    assert "<" not in cue and html.unescape(cue) == "<b> &amp; --> c"
    assert said(translated(file_of("a"), lambda _: ("<b> {\\an8} 1 < 2",))) == [
        "＜b> ｛\\an8} 1 < 2"
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\n\n1\r\n00:00:01,000 --> 00:00:02,000\r\n{}.\r\n\r\n2\r\n0:00:03 --> 0:00:04\r\n{}.",
        "1\n0:0:1.5-->0:0:2.5 X1:40 X2:600\n{}.\n2\n00:00:03 --> 00:00:04\n{}.\n\n\n",
        "00:00:01,000 --> 00:00:02,000\n{}.\n \n00:00:03,000 --> 00:00:04,000\n{}.\n",
        "1\n00:00:01,000 --> 00:00:02,000\n\n{}.\n\n{}.\n",
    ],
)
def test_srt_as_people_save_it(text):
    assert translated(text.format("a", "b")) == text.format("A", "B")


@pytest.mark.parametrize(
    ("reader", "text", "line"),
    [
        (read_srt, "Just some notes.", 1),
        (read_srt, file_of("a", "b").replace("01,000 -->", "01,000 ->"), 6),
        (read_srt, file_of("a", "b").replace("01,000 -->", "01,000"), 6),
        (read_vtt, file_of("a"), 1),
        (read_vtt, file_of("a\n\nb", vtt=True), 7),
    ],
)
def test_a_damaged_file_is_refused_with_its_place(reader, text, line):
    with pytest.raises(InputError, match=f"film, line {line}: "):
        reader(text, "film", "de")
