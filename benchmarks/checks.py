"""How often the checks object to human translations: `python -m benchmarks.checks FOLDER`.

FOLDER has FLORES-200's dev files, such as eng_Latn.dev.
"""

import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

from keras_transformer.translation.retrying import faults_of

FILES = {"en": "eng_Latn", "zh": "zho_Hans", "de": "deu_Latn", "fr": "fra_Latn"}


def objections(folder: Path, languages: tuple[str, str]) -> list[list[str]]:
    sides = ((folder / f"{FILES[x]}.dev").read_text("utf-8").splitlines() for x in languages)
    return [faults_of(*pair, languages) for pair in zip(*sides, strict=True)]


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    present = [lang for lang, name in FILES.items() if (folder / f"{name}.dev").exists()]
    print("| From | Into | Sentences objected to | The commonest cause |\n|---|---|--:|---|")
    for languages in permutations(present, 2):
        found = objections(folder, languages)
        causes = Counter(" ".join(fault.split()[2:6]) for faults in found for fault in faults)
        share = sum(map(bool, found)) / len(found)
        print(f"| {' | '.join(languages)} | {share:.1%} | {causes.most_common(1)[0][0]} |")
