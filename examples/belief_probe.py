"""Does a GRU that predicts its sensors know where it is? A linear probe to the exact belief.

    python belief_probe.py [updates]

The GRU never sees a state. The probe is fitted on new walks and scored on others. An untrained GRU
is the control, since even random weights keep a trace of the last few steps.

Needs the extra `neural`. It writes belief_probe.png.
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
import torch

from agents.neural import TRAINERS, Network
from mazeworld import lab

UPDATES = int(sys.argv[1]) if len(sys.argv) > 1 else 1500
WORLD = {"maze": "t", "slip": 0.1, "sensor_noise": 0.1, "walk_policy": "roam", "walk_length": 32}

train = lab.walks(count=8192, seed=0, **WORLD)
fitting = lab.walks(count=512, seed=1, **WORLD)
held_out = lab.walks(count=512, seed=2, **WORLD)

torch.manual_seed(0)
trainer = TRAINERS["gru"]._replace(updates=UPDATES)
networks = {"trained": trainer(train, seed=0), "untrained": Network(train.spec, trainer.body)}


def features(network, walks):
    """The hidden state at each step, and a 1 for the intercept: (walks, steps, units + 1)."""
    hidden = network.hidden(walks.observations, walks.actions).detach().double().numpy()
    return np.pad(hidden, [(0, 0), (0, 0), (0, 1)], constant_values=1)


exact = held_out.beliefs
shown = {"The exact belief": exact}
for name, network in networks.items():
    rows = features(network, fitting)[fitting.asked]
    probe = np.linalg.lstsq(rows, fitting.beliefs[fitting.asked])[0]
    read = features(network, held_out) @ probe
    error = np.square(read - exact)[held_out.asked].mean(axis=0).sum()
    explained = 1 - error / exact[held_out.asked].var(axis=0).sum()
    print(f"{name} GRU: the probe explains {explained:.0%} of the belief's variance")
    shown[f"{name.capitalize()} GRU: R² = {explained:.2f}"] = read

figure, panels = plt.subplots(1, 3, figsize=(10, 3.6), sharey=True, layout="constrained")
for axes, (title, beliefs) in zip(panels, shown.items(), strict=True):
    image = axes.imshow(beliefs[0].T, vmin=0, vmax=1, cmap="Blues", aspect="auto")
    axes.plot(held_out.states[0], ".", color="tab:orange", markersize=3, label="the true state")
    axes.set(title=title, xlabel="step of the first held-out walk")
panels[0].set_ylabel("state (cell and heading)")
figure.legend(handles=panels[0].lines, loc="outside lower left", frameon=False)
figure.colorbar(image, label="probability")
figure.savefig("belief_probe.png", dpi=150)
