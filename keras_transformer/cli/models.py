"""The `models` command."""

from keras_transformer import shipped


def models() -> None:
    """List the trained models that --model knows by name."""
    for name in shipped.installed():
        print(f"{name}{' (the default)' if name == shipped.DEFAULT else ''}")
        print(f"  {shipped.ABOUT[name]}")
        print(f"  Model card: {shipped.FOLDER / name / 'README.md'}")
