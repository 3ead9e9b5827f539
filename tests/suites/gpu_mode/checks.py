import torch


def make_match_reference(reference, **tolerances):
    def check(data, output):
        is_close = torch.allclose(output, reference(data), **tolerances)
        return is_close, "" if is_close else "it is not close"

    return check
