"""Writes one state_dict as PyTorch does in each form, and the values that it should give.

A script, because PyTorch and TensorFlow do not share a process: torch_writer.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import safetensors.torch
import torch

FLOATS = ["float64", "float32", "float16", "bfloat16"]
OTHERS = ["int64", "int32", "int16", "int8", "uint8", "bool"]


def state_dict():
    torch.manual_seed(0)
    state = torch.nn.Sequential(torch.nn.Linear(3, 2), torch.nn.BatchNorm1d(2)).state_dict()
    assert state._metadata
    block = torch.randn(4, 5, 6)
    state.update(
        shared=block,
        tied=block,
        permuted=block.permute(2, 0, 1),
        sliced=block[1:, ::2, 3],
        expanded=torch.arange(3).expand(7, -1),
        empty=torch.zeros(0, 3),
    )
    state.update({name: (torch.randn(2, 3) * 9).to(getattr(torch, name)) for name in FLOATS})
    state.update({name: torch.arange(-2, 3).to(getattr(torch, name)) for name in OTHERS})
    return state


def main(folder):
    def place(form, file="pytorch_model.bin"):
        (folder / form).mkdir()
        return folder / form / file

    state = state_dict()
    np.savez(folder / "expected.npz", **{name: t.float().numpy() for name, t in state.items()})
    torch.save(state, place("zip"))
    torch.save(state, place("legacy"), _use_new_zipfile_serialization=False)
    apart = {name: tensor.contiguous().clone() for name, tensor in state.items()}
    safetensors.torch.save_file(apart, place("safetensors", "model.safetensors"))
    torch.save(torch.nn.Linear(1, 1), place("module"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
