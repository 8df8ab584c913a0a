"""Training data by core-hole DFT. It needs the extra `corehole[dft]`."""

try:
    from ._label import Labelled, label
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"the labeller needs {error.name}: pip install 'corehole[dft]'", name=error.name
    ) from None

__all__ = ["Labelled", "label"]
