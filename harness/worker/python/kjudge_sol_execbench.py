"""SOL-ExecBench and FlashInfer-Bench: a definition with its workloads; solutions are JSON."""

import importlib
import inspect
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Optional

import torch
from kjudge_abi import RefusalError, Status
from kjudge_extension_file import import_extension, load_sources, write_if_changed
from kjudge_library import Json, several
from kjudge_sizes import evaluate
from kjudge_sol_inputs import random_input
from kjudge_solution import import_file
from kjudge_suite import (
    Function,
    Record,
    Suite,
    Test,
    Variant,
    allclose_objection,
    entry_point,
    parse,
    run_module,
)


def _object(text: bytes, place: object) -> Json:
    try:
        value = json.loads(text, object_hook=lambda fields: Record(fields, place))
    except ValueError as error:
        raise ValueError(f"{place} is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise ValueError(f"{place} must hold a JSON object")
    return value


def _read(path: Path) -> Any:
    return _object(path.read_bytes(), path.name)


def _require_sizes(axes: Json) -> None:
    for name, size in axes.items():
        if type(size) is not int or size < 0:
            raise ValueError(f"the axis {name} must be a whole number, not {json.dumps(size)}")


def _workload_file(definition: Path) -> Path:
    """FlashInfer-Bench keeps definitions/KIND/NAME.json and workloads/KIND/NAME.jsonl."""
    places = [definition.with_name("workload.jsonl"), definition.with_suffix(".jsonl")]
    places += [
        above.with_name("workloads") / definition.relative_to(above).with_suffix(".jsonl")
        for above in definition.parents
        if above.name == "definitions"
    ]
    return next((place for place in places if place.exists()), places[0])


def _dtype(name: str) -> Any:
    if name.startswith("float4"):
        raise ValueError(f"kjudge has no {name}")
    return getattr(torch, name)


class Adapter(Suite):
    solution_form = "is a solution's JSON, or a Python or CUDA file that defines `run`"

    def __init__(self, path: Path, device: str) -> None:
        super().__init__(path, device)
        self._file = path / "definition.json" if path.is_dir() else path
        self._definition = definition = _read(self._file)
        self._module = run_module(
            parse(definition["reference"], self._file, device), self._file, "kjudge_suite_problem"
        )
        summary = definition.get("description") or definition["name"]
        self.description = f"{summary}\n\n```python\n{definition['reference']}\n```"
        self.starter = definition["reference"] + "\n"
        axes = definition["axes"].items()
        _require_sizes({name: axis["value"] for name, axis in axes if axis["type"] == "const"})
        file = _workload_file(self._file)
        stated = [
            _object(line, f"line {number} of {file.name}")
            for number, line in enumerate(file.read_bytes().splitlines(), 1)
            if line.strip()
        ]
        self._is_flashinfer = any("workload" in one for one in stated)  # Its lines are traces.
        workloads = [one.get("workload", one) for one in stated]
        self._workloads = [one for one in workloads if all(map(self._blob, self._stored(one)))]
        if workloads and not self._workloads:
            raise FileNotFoundError(f"its workloads need {self._stored(workloads[0])[0]['path']}")
        self.tests = [self._test(workload) for workload in self._workloads]

    @staticmethod
    def _stored(workload: Json) -> list[Json]:
        return [one for one in workload["inputs"].values() if one["type"] == "safetensors"]

    def _blob(self, stored: Json) -> Optional[Path]:
        places = (above / stored["path"] for above in self._file.parents)
        return next((place for place in places if os.path.exists(place)), None)

    def _test(self, workload: Json) -> Test:
        _require_sizes(workload["axes"])
        axes = [*workload["axes"].items()]
        name = "-".join(f"{axis}{size}" for axis, size in axes) or "workload"
        return Test(name, [] if self._stored(workload) else axes, is_timed=True)

    def _axes(self, variant: Variant) -> dict[str, int]:
        names = (name for name, _ in self.tests[variant.test].sizes)
        axes = self._workloads[variant.test]["axes"] | dict(zip(names, variant.sizes))
        stated = self._definition["axes"]
        axes |= {name: axis["value"] for name, axis in stated.items() if axis["type"] == "const"}
        for name, axis in stated.items():
            if axis["type"] == "expr":
                axes[name] = int(evaluate(axis["expression"], axes))
        return axes  # type: ignore[no-any-return]

    def arguments(self, variant: Variant, seed: int) -> list[Any]:
        axes, stated = self._axes(variant), self._workloads[variant.test]["inputs"]
        made = {name: one["value"] for name, one in stated.items() if one["type"] == "scalar"}
        if maker := self._definition.get("custom_inputs_entrypoint"):
            made = getattr(self._module, maker)(axes | made, torch.device(self.device)) | made
        for name, spec in self._definition["inputs"].items():
            source = stated.get(name, {"type": "random"})
            if name in made:
                continue
            shape = [axes[size] if size in axes else int(size) for size in spec["shape"] or ()]
            if source["type"] == "safetensors" and torch.empty(0).is_meta:
                made[name] = torch.zeros(shape, dtype=_dtype(spec["dtype"]))
            elif source["type"] == "safetensors":
                blobs: Any = importlib.import_module("safetensors.torch")
                made[name] = blobs.load_file(self._blob(source))[source["tensor_key"]]
            else:
                value = random_input(
                    name, shape, _dtype(spec["dtype"]), spec.get("description") or ""
                )
                made[name] = value.item() if spec["shape"] is None else value
        return [made[name] for name in self._definition["inputs"]]

    def _in_order(self, result: Any) -> list[Any]:
        outputs = self._definition["outputs"]
        results = (
            [result[name] for name in outputs] if isinstance(result, dict) else several(result)
        )
        return [
            one.to(_dtype(spec["dtype"]))
            if torch.is_tensor(one)
            else torch.tensor(one, dtype=_dtype(spec["dtype"]))
            for one, spec in zip(results, outputs.values())
        ]

    def reference(self, variant: Variant) -> Function:
        return lambda *arguments: self._in_order(self._module.run(*arguments))

    def load_solution(self, path: Path) -> Callable[[Variant], Function]:
        if "KJUDGE_EXTENSION_SOURCES" in os.environ:
            function, takes_out = import_extension().solution, False
        elif path.suffix.lower() == ".json":
            function, takes_out = _unpacked(path)
        else:
            function = entry_point(import_file(path), "run")
            takes_out = len(inspect.signature(function).parameters) > len(
                self._definition["inputs"]
            )

        def run(*arguments: Any, out: Any = None) -> Any:
            result = function(*arguments, *several(out))
            return (
                [result[name] for name in self._definition["outputs"]]
                if isinstance(result, dict)
                else result
            )

        run.takes_out = takes_out  # type: ignore[attr-defined]
        return lambda _variant: run

    def objection(
        self, variant: Variant, arguments: list[Any], outputs: list[Any], expected: Function
    ) -> Optional[str]:
        stated = self._workloads[variant.test].get("tolerance") or {}
        atol, rtol = stated.get("max_atol", 1e-2), stated.get("max_rtol", 1e-2)
        share = 1 if self._is_flashinfer else stated.get("required_matched_ratio", 0.99)

        def is_close(got: Any, wanted: Any) -> Any:
            got, wanted = got.double(), wanted.double()
            if stated.get("allow_negative_inf"):
                both = got.isneginf() & wanted.isneginf()
                got, wanted = got.masked_fill(both, 0), wanted.masked_fill(both, 0)
            error, size = (got - wanted).abs(), rtol * wanted.abs()
            close = error <= (size.clamp(min=atol) if self._is_flashinfer else size + atol)
            allowed = error.isfinite() & (error <= (stated.get("max_error_cap") or torch.inf))
            if wanted.any() and not got.any() and not self._is_flashinfer:
                return wanted == 0
            return allowed if close.sum() >= share * close.numel() else close & allowed

        rule = f"atol {atol:g} and rtol {rtol:g}, which {share:.0%} must meet"
        return allclose_objection(outputs, expected(), is_close, rule)


def _unpacked(path: Path) -> tuple[Function, bool]:
    """A solution's JSON: its function, and whether that takes its outputs as arguments."""
    folder = Path(os.environ["KJUDGE_COMPILE_CACHE"], "sources").resolve()
    try:
        solution = _read(path)
        spec = solution["spec"]
        file, name = spec["entry_point"].split("::")
        files = {(folder / one["path"]).resolve(): one["content"] for one in solution["sources"]}
        if not all(place.is_relative_to(folder) for place in files) or folder / file not in files:
            raise ValueError(
                "its entry point must be among its sources, whose paths must be relative"
            )
    except (ValueError, KeyError, TypeError) as error:
        raise RefusalError(Status.NOT_A_SOLUTION, f"it is no solution's JSON: {error!r}") from error
    for place, text in files.items():
        write_if_changed(place, text)
    takes_out = spec.get("destination_passing_style", True)
    if file.endswith(".py"):
        sys.path.append(str(folder))
        return entry_point(import_file(folder / file), name), takes_out
    if any("tvm/ffi" in text for text in files.values()):
        raise RefusalError(Status.SKIPPED, "kjudge builds C++ with the binding torch, not tvm-ffi")
    options = spec.get("compile_options") or {}
    module = load_sources(
        [str(place) for place in files if place.suffix in (".cu", ".cpp", ".cc", ".cxx", ".c")],
        extra_include_paths=[str(folder)],
        extra_cflags=options.get("cflags", []),
        extra_cuda_cflags=options.get("cuda_cflags", ["-O3", "--use_fast_math"]),
        extra_ldflags=options.get("ld_flags", []),
    )
    return entry_point(module, name), takes_out
