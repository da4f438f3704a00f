"""The peer of sequences_speed.py: a plain padded PyTorch LSTM or ODE-LSTM. Not run by itself.

It prints the seconds of training and the held-out AUC, four times an epoch. Importing and scoring
are off the clock.
"""

import sys
import time

import numpy as np
import torch
from sklearn.metrics import roc_auc_score
from torch import nn
from torchdiffeq import odeint

UNITS, BATCH, STEPS, EPOCHS, PATIENCE = 32, 512, 20, 12, 6


class Model(nn.Module):
    def __init__(self, kind, channels, traits):
        super().__init__()
        self.kind = kind
        self.channel, self.time = nn.Embedding(channels, UNITS), nn.Linear(2, UNITS)
        self.lstm, self.cell = nn.LSTM(UNITS, UNITS, batch_first=True), nn.LSTMCell(UNITS, UNITS)
        self.flow = nn.Sequential(nn.Linear(UNITS, UNITS), nn.Tanh())
        self.attend = nn.Sequential(nn.Linear(UNITS, UNITS), nn.Tanh(), nn.Linear(UNITS, 1))
        self.out = nn.Linear(UNITS + traits, 1)

    def forward(self, codes, times, lengths, traits):
        touches = self.channel(codes) + self.time(times)
        if self.kind == "lstm":
            read = self.lstm(touches)[0][torch.arange(len(codes)), lengths - 1]
        else:
            states = self.flowing(touches, times[..., 1:])
            is_padding = (torch.arange(STEPS) >= lengths[:, None])[..., None]
            read = (self.attend(states).masked_fill(is_padding, -1e9).softmax(1) * states).sum(1)
        return self.out(torch.cat([read, traits], 1))[:, 0]

    def flowing(self, touches, gaps):
        """One Runge-Kutta step a gap, as in Apportion: far cheaper than the adaptive default."""
        hidden = cell = torch.zeros(len(touches), UNITS)
        states, span = [], torch.tensor([0.0, 1.0])
        for touch, gap in zip(touches.unbind(1), gaps.unbind(1), strict=True):
            hidden = odeint(lambda _, h, gap=gap: gap * self.flow(h), hidden, span, method="rk4")[1]
            hidden, cell = self.cell(touch, (hidden, cell))
            states.append(hidden)
        return torch.stack(states, 1)


def padded(data, part):
    """The last touches of each journey, then padding."""
    offsets, ages = data[f"{part}_offsets"], data[f"{part}_ages"]
    lengths = np.minimum(np.diff(offsets), STEPS)
    touch = np.minimum((offsets[1:] - lengths)[:, None] + np.arange(STEPS), offsets[1:, None] - 1)
    gaps = -np.diff(ages[touch], prepend=ages[touch[:, :1]], axis=1)
    times = np.log1p(np.stack([ages[touch], gaps], -1), dtype=np.float32)
    arrays = data[f"{part}_codes"][touch], times, lengths, data[f"{part}_traits"]
    return [torch.from_numpy(array) for array in arrays]


def main(kind, path, clock):
    now = getattr(time, clock)
    torch.manual_seed(0)
    data = dict(np.load(path))
    scored = padded(data, "held_out")
    model = Model(kind, data["training_codes"].max() + 1, scored[3].shape[1])
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    started, spent, scores = now(), 0.0, []
    inputs, outcomes = padded(data, "training"), torch.tensor(data["training_converted"]).float()
    for _ in range(EPOCHS):
        for quarter in torch.randperm(len(outcomes)).chunk(4):
            for rows in quarter.split(BATCH):
                log_odds = model(*(each[rows] for each in inputs))
                optimiser.zero_grad()
                nn.functional.binary_cross_entropy_with_logits(log_odds, outcomes[rows]).backward()
                optimiser.step()
            spent += now() - started
            with torch.no_grad():
                parts = zip(*(each.split(2048) for each in scored), strict=True)
                found = torch.cat([model(*part) for part in parts])
            scores.append(roc_auc_score(data["held_out_converted"], found))
            print(spent, scores[-1], flush=True)
            if len(scores) - np.argmax(scores) > PATIENCE:
                return
            started = now()


if __name__ == "__main__":
    main(*sys.argv[1:])
