"""Where the named data sets' files come from, and their SHA-256 hashes."""

from keras_transformer.corpus.datasets.downloads import Download

_MULTI30K = "multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a"
_OPUS = (
    "Malone-AI/Attention-Based-English-to-Chinese-Translation"
    "/763be5e2a84644ce775aa987cbb67f7e5285284e"
)
_MANYTHINGS_ZH = "fslongjin/seq2seq-Translate/1b445570186b01d2e565a7622c7d7dbeb1330841"
_CHALLENGE = "Helsinki-NLP/OPUS-MT-testsets/ac0f19c0be3cb4e0d9450fcb2d7a9847c4bdd180"
_FLORES_DEV = (
    "Helsinki-NLP/OPUS-MT-testsets/e5c23c1a978eec10ada58863602875fde801e31e"
    "/testsets/flores200_dataset/dev"
)
_MANYTHINGS_DE = "jhamburg/dats6450_nlp/fc38d83c4353d753fb9b34d98e945cbc5fab2811"

_DOWNLOADS = [
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/raw/test_2016_flickr.de.gz",
        "9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/raw/test_2016_flickr.en.gz",
        "611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/tok/test_2016_flickr.lc.norm.tok.de",
        "c6a33d39d48f9f510de147651316cd9d918e09ad0219df734a2f16b6baccacc4",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/tok/test_2016_flickr.lc.norm.tok.en",
        "5b7f32627cf99eced828311b955dae9800bb52bc8b91cf8b6526829e605b29d2",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/raw/train.de.gz",
        "726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/raw/train.en.gz",
        "d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/tok/train.lc.norm.tok.de",
        "cb5a23529b65ec2061f1dc446192a9c37382b63cc75f81a0be59d34894b3a505",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/tok/train.lc.norm.tok.en",
        "08925f8e0572bcd5a006702fc5fe20e2d77c6917d4eebd576fc20de6693c2119",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/raw/val.de.gz",
        "f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/raw/val.en.gz",
        "14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/tok/val.lc.norm.tok.de",
        "97232bd273eceb7207f689527386a97e4be2616b18ada47576bdaf96c8ae1f00",
    ),
    Download(
        "multi30k",
        f"{_MULTI30K}/data/task1/tok/val.lc.norm.tok.en",
        "46573ce391ae227f1c72f873392436a20ef18e0a6d518098cfbd70b77c8572ec",
    ),
    Download(
        "tatoeba-zh",
        f"{_OPUS}/Tatoeba.cmn-en.cmn",
        "84b5034b92444f23c36461c76b9e6c58f9c3d48e43a2ebac481a8bc600ef048e",
    ),
    Download(
        "tatoeba-zh",
        f"{_OPUS}/Tatoeba.cmn-en.en",
        "f14c1c8bd19a59c81f66224e025595df51870f9e8177199807d2307e2b488d0e",
    ),
    Download(
        "tatoeba-zh",
        f"{_MANYTHINGS_ZH}/data/cmn-eng.zip",
        "c7feef5f7d4c57bf2a917c1f29a769df71d2530cb86761914cad39b7626a4d5a",
    ),
    Download(
        "tatoeba-zh",
        f"{_CHALLENGE}/testsets/eng-cmn_Hans/tatoeba-test-v2021-08-07.cmn_Hans",
        "3b712b3d57325f1c7d9f8a42df47ef522bfabf0ac950903aab99d730f1ad0c9f",
    ),
    Download(
        "tatoeba-zh",
        f"{_CHALLENGE}/testsets/eng-cmn_Hans/tatoeba-test-v2021-08-07.eng",
        "92a32a6975fb282f20ff6bde20ac4734f116eb17455455bf5f74c55876f90d8c",
    ),
    Download(
        "test-sets/flores200",
        f"{_CHALLENGE}/datasets/facebook/flores/flores200_dataset/devtest/eng_Latn.devtest",
        "612e9fbe87997617c0fa8fa8929654a4f49b728d96738112c2b86ef6a1d78d88",
    ),
    Download(
        "test-sets/flores200",
        f"{_CHALLENGE}/datasets/facebook/flores/flores200_dataset/devtest/zho_Hans.devtest",
        "b30158b1b76f7cee08530d8127a9769f4512597c7eefe97ae1ccf630d5b6e7fd",
    ),
    Download(
        "test-sets/flores200",
        f"{_FLORES_DEV}/eng.dev",
        "51a25f527fd81f428b6933d85a2f5e5544af92aa82042c7fbf0c4120327fba0a",
        name="eng_Latn.dev",
    ),
    Download(
        "test-sets/flores200",
        f"{_FLORES_DEV}/cmn_Hans.dev",
        "ae677073476a27d6d11db642df5c18b86ca5dfcbbeefeba7d99ec93b7f5bd177",
        name="zho_Hans.dev",
    ),
    Download(
        "tatoeba-de",
        f"{_MANYTHINGS_DE}/deu-eng.zip",
        "71750f704aeb6b0a01fe57341c3051b9efd98f63b61ee266b2c2283d1b80cb71",
    ),
]

DOWNLOADS = {download.file_name: download for download in _DOWNLOADS}
