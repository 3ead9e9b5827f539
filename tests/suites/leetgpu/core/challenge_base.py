class ChallengeBase:
    def __init__(self, device="cuda"):
        self.device = device


class RandTensor:
    def __init__(self, shape, low, high):
        self.shape, self.low, self.high, self.dtype = shape, low, high, "float32"
