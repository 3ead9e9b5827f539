import torch
from torch import nn


class Model(nn.Module):
    def __init__(self, features, outputs):
        super().__init__()
        self.linear = nn.Linear(features, outputs)

    def forward(self, x):
        return self.linear(torch.relu(x))


batch_size = 4099
features = 1024 * 2
outputs = 24


def get_inputs():
    return [torch.rand(batch_size, features)]


def get_init_inputs():
    return [features, outputs]
