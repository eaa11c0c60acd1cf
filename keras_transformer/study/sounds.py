"""Spoken digits, and from a sound to the frames that a model reads."""

import functools
import io
import wave
from dataclasses import dataclass

import numpy as np
import tensorflow as tf

from keras_transformer.corpus.datasets.signals import digit_recordings
from keras_transformer.errors import InputError

RATE = 8000  # Samples in a second.
WINDOW, HOP = 256, 128  # A frame hears 32 ms, and a new one begins every 16 ms.
FRAMES, BANDS = 64, 32
FLOOR = 1e-6  # Of the loudest band's power. Anything quieter is silence.


def log_mel(sound: np.ndarray) -> np.ndarray:
    """About a second at 8 kHz -> (FRAMES, BANDS), from 0 for silence to 1 for the loudest.

    A shorter sound is followed by silence, and a longer one is cut.
    """
    if np.ndim(sound) != 1:
        raise InputError(f"A sound is one row of samples, not {np.shape(sound)}. Give one channel.")
    samples = np.zeros(WINDOW + (FRAMES - 1) * HOP)
    samples[: len(sound)] = sound[: len(samples)]
    frames = np.lib.stride_tricks.sliding_window_view(samples, WINDOW)[::HOP]
    power = np.abs(np.fft.rfft(frames * np.hanning(WINDOW))) ** 2  # (FRAMES, frequencies)
    bands = power @ _mel_filters()
    bands = np.maximum(bands / (bands.max() or 1), FLOOR)
    return (1 - np.log(bands) / np.log(FLOOR)).astype("float32")


@functools.cache
def _mel_filters() -> np.ndarray:
    """(frequencies, BANDS). Like the ear's, bands are narrow at low pitches and wide at high."""
    return tf.signal.linear_to_mel_weight_matrix(BANDS, WINDOW // 2 + 1, RATE, 60, 3900).numpy()


@dataclass(frozen=True)
class Recordings:
    """Each field has an entry for each recording. Index them all at once, with a mask."""

    sounds: np.ndarray  # Arrays of different lengths, from -1 to 1.
    frames: np.ndarray  # (recordings, FRAMES, BANDS)
    digits: np.ndarray
    speakers: np.ndarray
    takes: np.ndarray  # Each speaker says each digit 50 times.

    def __len__(self) -> int:
        return len(self.digits)

    def __getitem__(self, chosen: np.ndarray) -> "Recordings":
        return Recordings(**{name: each[chosen] for name, each in vars(self).items()})

    def split(self, left_out: str | None = None) -> tuple["Recordings", ...]:
        """Training, validation and test. The test is takes 0 to 4, or all of a speaker's."""
        if left_out is not None and left_out not in self.speakers:
            known = ", ".join(np.unique(self.speakers))
            raise InputError(f"There is no speaker {left_out!r}. Choose one of: {known}.")
        test = self.takes < 5 if left_out is None else self.speakers == left_out
        valid = ~test & (self.takes >= 5) & (self.takes < 10)
        return self[~test & ~valid], self[valid], self[test]


def spoken_digits() -> Recordings:
    """The Free Spoken Digit Dataset: 3,000 recordings by six speakers. Downloads 16 MB, once."""
    files = digit_recordings()
    sounds = np.fromiter(map(_samples, files.values()), object)
    digits, speakers, takes = np.array([name.split("_") for name in files]).T
    frames = np.stack([log_mel(sound) for sound in sounds])
    return Recordings(sounds, frames, digits.astype("int32"), speakers, takes.astype("int32"))


def augmented(frames: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each recording at another pace, and with a run of frames and one of bands silenced.

    The silencing is SpecAugment (Park et al., 2019).
    """
    count, length, bands = frames.shape
    pace, delay = random.uniform(0.8, 1.25, (count, 1)), random.uniform(0, 4, (count, 1))
    at = np.clip(np.rint((np.arange(length) - delay) * pace).astype(int), 0, length - 1)
    frames = np.take_along_axis(frames, at[..., None], axis=1)

    def kept(size: int) -> np.ndarray:
        offsets = np.arange(size) - random.integers(0, size, (count, 1))
        return (offsets < 0) | (offsets >= random.integers(0, 6, (count, 1)))

    return frames * kept(length)[:, :, None] * kept(bands)[:, None, :]


def _samples(content: bytes) -> np.ndarray:
    with wave.open(io.BytesIO(content)) as file:
        return np.frombuffer(file.readframes(file.getnframes()), "<i2").astype("float32") / 2**15
