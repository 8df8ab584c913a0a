"""Polarised C, N and O K-edge spectra and 1s binding energies from a molecule's structure.

pyridine = corehole.predict("c1ccncc1")
pyridine["N"].binding_energies_ev
pyridine.plot()
"""

from . import _native, metrics
from ._measured import (
    Candidate,
    Component,
    Measured,
    Mixture,
    Overlay,
    Ranking,
    Tilt,
    compare,
    match,
    read_spectra,
    read_spectrum,
    tilt,
    unmix,
)
from ._model import Model
from ._molecules import Structure
from ._predict import predict, predict_to_file
from ._results import EdgeSpectra, Peak, Prediction, Predictions
from ._selection import Properties, Selection, Split, properties, select, split
from ._simulate import (
    Average,
    EnergyLoss,
    OpticalConstants,
    Photoemission,
    average,
    boltzmann_weights,
    eels,
    optical,
    optical_from_measurement,
    xps,
)
from ._spread import Spread, spread
from ._training import evaluate, train
from .errors import (
    CoreholeError,
    CoreholeWarning,
    DataError,
    DeviceError,
    ModelError,
    RefusedError,
    RefusedWarning,
    SettingsError,
    TrainingError,
    UnfamiliarWarning,
)

__version__ = _native.VERSION

__all__ = [
    "Average",
    "Candidate",
    "Component",
    "CoreholeError",
    "CoreholeWarning",
    "DataError",
    "DeviceError",
    "EdgeSpectra",
    "EnergyLoss",
    "Measured",
    "Mixture",
    "Model",
    "ModelError",
    "OpticalConstants",
    "Overlay",
    "Peak",
    "Photoemission",
    "Prediction",
    "Predictions",
    "Properties",
    "Ranking",
    "RefusedError",
    "RefusedWarning",
    "Selection",
    "SettingsError",
    "Split",
    "Spread",
    "Structure",
    "Tilt",
    "TrainingError",
    "UnfamiliarWarning",
    "average",
    "boltzmann_weights",
    "compare",
    "eels",
    "evaluate",
    "match",
    "metrics",
    "optical",
    "optical_from_measurement",
    "predict",
    "predict_to_file",
    "properties",
    "read_spectra",
    "read_spectrum",
    "select",
    "split",
    "spread",
    "tilt",
    "train",
    "unmix",
    "xps",
]
