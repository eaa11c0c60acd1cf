"""ViT in our layers, against transformers."""

import numpy as np
import pytest
from matplotlib import cbook
from PIL import Image

import keras_transformer as kt
from keras_transformer import study

PHOTO = cbook.get_sample_data("grace_hopper.jpg", asfileobj=False)


def check(model, expected):
    logits, attention = model(study.read_picture(PHOTO, model.size)[None], return_attention=True)
    print("Largest difference:", np.abs(logits - expected["logits"]).max())
    np.testing.assert_allclose(logits, expected["logits"], atol=1e-3)
    np.testing.assert_allclose(attention, expected["attention"], atol=1e-3)
    assert model.labels[np.argmax(logits)] == expected["label"]


def test_a_small_random_checkpoint(tiny):
    check(model := study.load_vit(tiny / "vit"), np.load(tiny / "vit.npz"))
    with pytest.raises(kt.InputError, match=r"\(batch, 12, 12, 3\), not \(12, 12, 3\)"):
        model(study.read_picture(PHOTO, 12))


@pytest.mark.slow
def test_the_real_checkpoint(real):
    expected = real(name := "google/vit-base-patch16-224")
    check(study.load_vit(name), expected)


@pytest.mark.parametrize(
    ("file", "values", "message"),
    [
        ("config.json", {"model_type": "bert"}, "architecture 'bert'"),
        ("config.json", {"patch_size": 5}, "whole number of patches"),
        ("config.json", {"num_hidden_layers": 1}, "more layers"),
        ("preprocessor_config.json", {"do_normalize": False}, "preprocessor_config.json, do_norm"),
    ],
)
def test_a_checkpoint_that_would_give_other_results_is_refused(changed, file, values, message):
    with pytest.raises(kt.InputError, match=message):
        study.load_vit(changed("vit", file, **values))


def test_pictures_are_read_as_a_viewer_shows_them(tmp_path):
    def read(picture, **options):
        picture.save(tmp_path / "picture.png", **options)
        return study.read_picture(tmp_path / "picture.png", 2).tolist()

    grey = np.array([[0, 80], [160, 240]], "uint8")
    upright = np.stack([grey] * 3, axis=-1).tolist()
    assert read(Image.fromarray(grey)) == upright
    assert read(Image.fromarray(grey.astype("uint16") * 257)) == upright
    (exif := Image.Exif())[0x0112] = 6  # "Turn it clockwise."
    assert read(Image.fromarray(np.rot90(grey)), exif=exif) == upright
    assert np.min(read(Image.new("RGBA", (2, 2), (0, 0, 0, 0)))) == 255
    (tmp_path / "text.png").write_text("no picture")
    for name in ("text.png", "absent.png"):
        with pytest.raises(kt.InputError, match="Give a JPEG or a PNG"):
            study.read_picture(tmp_path / name)


def test_weights_are_drawn_in_reading_order():
    picture = np.zeros((4, 4, 3))
    [panel] = study.plot_over_picture(picture, {"one": np.arange(4)}).axes
    assert panel.images[1].get_array().tolist() == [[0, 1], [2, 3]]
    with pytest.raises(kt.InputError, match="Leave out the class token"):
        study.plot_over_picture(picture, {"one": np.arange(5)})
