"""Score a torch model of your own: its ECI, and whether it knows what is new to it.

This needs the `eci` extra.
"""

import copy

import torch
from sklearn.datasets import load_digits
from torch import nn

import measures
from measures import ood


def train(model, inputs, labels, epochs):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(epochs):
        for batch in torch.randperm(len(inputs)).split(32):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(inputs[batch]), labels[batch]).backward()
            optimizer.step()
    return model


def accuracy(model, inputs, labels):
    return (model(inputs).argmax(1) == labels).double().mean().item()


torch.manual_seed(0)
digits = load_digits()
images, labels = torch.tensor(digits.images / 16).float(), torch.tensor(digits.target)
seen, more, test = torch.randperm(len(images)).split([1000, 100, 697])
mirrored = images[test].flip(-1)  # The second domain.

model = nn.Sequential(
    nn.Flatten(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 10)
)
train(model, images[seen], labels[seen], epochs=30)
tuned = train(copy.deepcopy(model), images[more], labels[more], epochs=1)

# Layers go by their names in model.named_modules(). Detectors learn from training examples alone.
learnt, familiar, new = (
    ood.activations(model, inputs, ["1", "3"]) for inputs in (images[seen], images[test], mirrored)
)
spd = ood.SPD().fit(learnt)
nearest_class = ood.ClassMahalanobis().fit(learnt, labels[seen])
for name, detector in (("SPD", spd), ("class Mahalanobis", nearest_class)):
    area = ood.auroc(detector.score_samples(familiar), detector.score_samples(new))
    print(f"{name} on mirrored digits: AUROC {area.value:.3f} [{area.low:.3f}, {area.high:.3f}]")

score = measures.eci(
    accuracy=accuracy(model, images[test], labels[test]),
    target_accuracy=accuracy(model, mirrored, labels[test]),
    examples=len(seen),
    tuned_accuracy=accuracy(tuned, images[test], labels[test]),
    tuning_examples=len(more),
    chance=1 / 10,
    confidence=spd.score_samples(familiar),
)
print(f"ECI {score.eci:.3f}, weighted {score.eci_weighted:.3f}, ECI* {score.eci_star:.3f}")

predictions = model(images[test]).softmax(1).detach()
intelligence = measures.crystallized(predictions, nn.functional.one_hot(labels[test]))
print(f"Þc {intelligence.pc:.1f}, Þc* {intelligence.pc_star:.1f}")
