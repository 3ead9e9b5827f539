"""In one process: each function's bounds hold its eager result, and do not hold zeros.

Usage: derive_each.py FOLDER_OF_THE_ORACLE
"""

import importlib
import io
import sys
from pathlib import Path

import torch

FUNCTIONS = Path(__file__).parent / "functions"
sys.path.append(sys.argv[1])

from kjudge_bounds import Call, Derivation  # noqa: E402
from kjudge_library import Library, dtype_name  # noqa: E402
from kjudge_problem import Case, Problem  # noqa: E402
from kjudge_survey import Survey  # noqa: E402

LIBRARY = Library(is_torch=True)


def check(name, function, inputs):
    def copies():
        return [one.clone() for one in inputs]

    eager = function(copies())
    call = Call(function, copies, [dtype_name(one.dtype) for one in eager])
    for got, (value, bound) in zip(eager, Derivation(LIBRARY, call).thorough(), strict=True):
        bound = 0 if bound is None else bound
        assert (abs(LIBRARY.widened(got.detach()) - value) <= bound).all(), name
        assert (abs(value) > 4 * bound).any(), name


def check_problem(path):
    problem = Problem(path)
    assert Survey(problem).flaw is None
    case = Case(problem.cases[0]["inputs"], problem.examples[0].attrs)
    torch.manual_seed(1)
    inputs = [torch.randn(one["shape"]).to(LIBRARY.dtype(one["dtype"])) for one in case.inputs]
    problem.adjust(case, inputs, ["normal"] * len(inputs))
    check(path.stem, lambda tensors: problem.outputs(tensors, case.attrs), inputs)


def partly_written(x):
    out = x.clone()
    out[:, ::2].mul_(0.3)
    return torch.exp(out, out=torch.empty(0))


def trained_norm(x):
    mean, variance = torch.zeros(x.shape[1]), torch.ones(x.shape[1])
    return torch.nn.functional.batch_norm(x, mean, variance, training=True) + mean + variance


def updated_together(x):
    parts = [x.clone(), x.T.clone()]
    torch._foreach_mul_(parts, 0.3)
    print(parts[0], file=io.StringIO())
    return parts[1]


def scaled_product(x):
    a, scale = (9 * x).to(torch.float8_e4m3fn), torch.tensor(0.3)
    return torch._scaled_mm(a, a.T, scale, scale, out_dtype=torch.bfloat16)


def summed_in_python(x):
    total = torch.empty(1)
    total[0] = sum(row.exp().sum().item() for row in x) / 3
    return total


WAYS_OF_WRITING = {
    "lists and printing": updated_together,
    "float8": scaled_product,
    "views and out": partly_written,
    "running statistics": trained_norm,
    "a Python number": lambda x: x / (x * x).sum().item(),
    "a sum of Python numbers": summed_in_python,
    "division of indices": lambda x: x.flatten()[(x * 3).flatten().argsort() // 2],
    "a wider dtype": lambda x: x.double().cumsum(1).float(),
    "the dtype's epsilon": lambda x: torch.rms_norm(x * 1e-4, x.shape[1:]),
    "conjugates": lambda x: torch.linalg.pinv(torch.complex(x, x.flip(0)).conj()),
    "a zero point": lambda x: ((x * 9).round() + 100).to(torch.uint8),
    "a mask of infinities": lambda x: (x * 3).masked_fill(x.tril() == 0, -torch.inf).softmax(1),
}

for file in sorted(FUNCTIONS.glob("*.py")):
    if file.stem != "parts":
        check_problem(file)
for name, function in WAYS_OF_WRITING.items():
    check(name, lambda inputs, function=function: [function(*inputs)], [torch.randn(9, 14)])

try:
    check(
        "NumPy", lambda inputs: [torch.from_numpy(inputs[0].numpy().sum(1))], [torch.randn(9, 14)]
    )
    sys.exit("a sum that NumPy made was taken for exact")
except ValueError as error:
    assert "through .numpy()" in str(error)

x = torch.randn(3000, 3)
call = Call(lambda x: [summed_in_python(x[0])], lambda: [x], ["float32"])
(answer,) = Derivation(LIBRARY, call).thorough()
one_by_one = x.exp().flatten().numpy().cumsum()[-1] / 3
assert abs(one_by_one - answer.value) < answer.bound < 1e-3 * answer.value, "a sum in Python"

x = torch.randn(4000, 200) + 4096
call = Call(
    lambda x: [(x[0] - x[0].mean(1, keepdim=True)).square().sum(1)], lambda: [x], ["float32"]
)
(answer,) = Derivation(LIBRARY, call).thorough()
welford = importlib.import_module("parts").welford(x, lanes=1)[1][:, 0]
assert (abs(welford - answer.value) < answer.bound / 2).all(), "a running mean far from 0"

q = torch.full((500, 1, 4), 320).half()
attend = torch.nn.functional.scaled_dot_product_attention
(answer,) = Derivation(
    LIBRARY, Call(lambda x: [attend(*x)], lambda: [q, -q, q], ["float16"])
).thorough()
assert answer.bound.isinf().all(), "scores that overflow"

index, rows = torch.tensor([0, 2, 0]), torch.randn(3, 5)
call = Call(
    lambda x: [x[0].index_put((index,), x[1])], lambda: [torch.ones(4, 5), rows], ["float32"]
)
(answer,) = Derivation(LIBRARY, call).thorough()
assert answer.bound.isinf().all(1).tolist() == [True, False, False, False], "colliding writes"

scores = 4e9 + 1e5 * torch.randn(200, 50)
call = Call(lambda x: [x[0].softmax(1).topk(2, 1)[1]], lambda: [scores], ["int64"], is_extreme=True)
(answer,) = Derivation(LIBRARY, call).thorough()
assert answer.bound[:, 1].isinf().all(), (
    "the order of values that underflow, or that noise makes NaN"
)

scores = torch.tensor([[-300.0, -200, 0], [-3, -2, 0]]).repeat(5000, 1)
call = Call(lambda x: [x[0].softmax(1).topk(2, 1)[1]], lambda: [scores], ["int64"])
(answer,) = Derivation(LIBRARY, call).thorough()
assert answer.bound[:, 1].isinf().tolist() == [True, False] * 5000, "ties in float32 alone"
