"""Our networks in other runtimes, each set up as its makers advise for speed on a CPU.

A runtime is a function from (files, cores, whether there are many batches) to a Network.
With many, each core works on a batch of its own; with one, the cores share it.
"""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

# No peer reports home. OpenVINO and NNCF fall back to stubs when this module cannot be imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

Array = Any
Network = Callable[[list[Array]], list[Array]]  # batches of log-mel windows to their posteriors


def detector(models: list[Path]) -> Any:
    """A module from log-mel to posteriors and tags, averaged over models, batch norm folded in."""
    import torch
    import twin

    class Detector(twin.Module):
        def __init__(self) -> None:
            super().__init__()
            self.members = torch.nn.ModuleList(twin.load(model).eval() for model in models)

        def forward(self, log_mel: Any) -> tuple[Any, Any]:
            outputs = [member(member.scale(log_mel)) for member in self.members]
            posteriors = [output["frames"].float().sigmoid() for output in outputs]
            tags = map(twin.tags, posteriors, [output["attention"].float() for output in outputs])
            return sum(posteriors) / len(outputs), sum(tags) / len(outputs)

    module = Detector().eval()
    for member in module.members:
        for node in member.nodes:
            if node["op"] == "batch_norm":
                layers, norm, conv = member.layers, node["name"], node["inputs"][0]
                layers[conv] = torch.nn.utils.fuse_conv_bn_eval(layers[conv], layers[norm])
                layers[norm] = torch.nn.Identity()
    return module.requires_grad_(False)


def silence() -> None:
    """For a fork that exports."""
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    sys.stdout = open(os.devnull, "w")  # progress bars


def export(models: list[Path], examples: list[Array], folder: Path) -> None:
    """Writes the files that the runtimes read. The examples fix the shape and calibrate int8."""
    import onnx
    import torch
    from harness import HAS_VNNI
    from onnxruntime import quantization

    silence()
    folder.mkdir()
    (folder / "models").write_text("\n".join(map(str, models)))
    fp32 = str(folder / "fp32.onnx")
    torch.onnx.export(
        detector(models), (torch.tensor(examples[0]),), fp32, input_names=["x"], dynamo=False
    )

    # Both runtimes are fastest with only convolutions in int8; ONNX Runtime, not the first block.
    feeds = iter({"x": example} for example in examples)
    reader = type("Reader", (), {"get_next": lambda _: next(feeds, None)})()
    quantization.quantize_static(
        fp32,
        folder / "int8.onnx",
        reader,
        per_channel=True,
        reduce_range=not HAS_VNNI,
        activation_type=quantization.QuantType.QUInt8,
        quant_format=quantization.QuantFormat.QOperator,
        op_types_to_quantize=["Conv"],
        nodes_to_exclude=[n.name for n in onnx.load(fp32).graph.node if "/conv0" in n.name],
    )
    quantise_for_openvino(folder, examples, ["Multiply", "AvgPool", "GRUSequence"])


def quantise_for_openvino(folder: Path, examples: list[Array], kept: list[str]) -> None:
    """Writes int8.xml from fp32.onnx. Ops of the `kept` types stay in floating point."""
    import nncf
    import openvino
    from harness import HAS_VNNI

    quantised = nncf.quantize(
        openvino.Core().read_model(folder / "fp32.onnx"),
        nncf.Dataset(examples),
        ignored_scope=nncf.IgnoredScope(types=kept),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            disable_bias_correction=True,
            overflow_fix=None if HAS_VNNI else nncf.OverflowFix.ENABLE,
        ),
    )
    openvino.save_model(quantised, folder / "int8.xml", compress_to_fp16=False)


def on_threads(run: Callable[[Array], Array], threads: int) -> Network:
    pool = ThreadPoolExecutor(threads)
    return lambda batches: list((pool.map if threads > 1 else map)(run, batches))


def onnx_runtime(precision: str, files: Path, cores: int, many: bool) -> Network:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1 if many else cores
    options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(files / f"{precision}.onnx", options)
    name = session.get_inputs()[0].name
    return on_threads(lambda batch: session.run(None, {name: batch})[0], cores if many else 1)


def open_vino(precision: str, files: Path, cores: int, many: bool) -> Network:
    import openvino

    core = openvino.Core()
    settings = {"INFERENCE_NUM_THREADS": cores, "NUM_STREAMS": cores if many else 1}
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    reduced = precision != "fp32" and has_bf16 and "ONEDNN_MAX_CPU_ISA" not in os.environ
    model = core.compile_model(
        files / ("int8.xml" if precision == "int8" else "fp32.onnx"),
        "CPU",
        {**settings, "INFERENCE_PRECISION_HINT": "bf16" if reduced else "f32"},
    )
    queue = openvino.AsyncInferQueue(model, 2 * cores)
    results: dict[int, Array] = {}
    queue.set_callback(lambda done, i: results.update({i: done.get_output_tensor(0).data.copy()}))
    single = model.create_infer_request()

    def run(batches: list[Array]) -> list[Array]:
        if not many:
            return [single.infer(batch, share_inputs=True)[0] for batch in batches]
        for i, batch in enumerate(batches):
            queue.start_async(batch, i, share_inputs=True)
        queue.wait_all()
        return [results.pop(i) for i in range(len(batches))]

    return run


def lite_rt(files: Path, cores: int, many: bool) -> Network:
    """XNNPACK runs int8.tflite. An interpreter serves one thread, so each has its own."""
    import threading

    from ai_edge_litert.interpreter import Interpreter

    own = threading.local()

    def run(batch: Array) -> Array:
        if not hasattr(own, "interpreter"):
            own.interpreter = Interpreter(
                str(files / "int8.tflite"), num_threads=1 if many else cores
            )
            own.input = own.interpreter.get_input_details()[0]["index"]
            own.output = own.interpreter.get_output_details()[0]["index"]
            own.interpreter.resize_tensor_input(own.input, batch[:, 0].shape)
            own.interpreter.allocate_tensors()
        own.interpreter.set_tensor(own.input, batch[:, 0])
        own.interpreter.invoke()
        return own.interpreter.get_tensor(own.output)

    return on_threads(run, cores if many else 1)


def pytorch_bf16(files: Path, cores: int, many: bool) -> Network:
    import numpy
    import torch

    torch.set_num_threads(1 if many else cores)
    module = detector(list(map(Path, (files / "models").read_text().splitlines())))
    module = module.to(torch.bfloat16, memory_format=torch.channels_last)
    group = 4  # batches at a time; fewer or more are slower

    def run(batches: list[Array]) -> list[Array]:
        with torch.inference_mode():
            posteriors = module(torch.from_numpy(numpy.concatenate(batches)).bfloat16())[0]
        return list(numpy.split(posteriors.numpy(), len(batches)))

    grouped = on_threads(run, cores if many else 1)
    return lambda batches: sum(
        grouped([batches[at : at + group] for at in range(0, len(batches), group)]), []
    )


def window_hop(length: int) -> int:
    """In log-mel frames, of which 4 make a frame of scores."""
    return 4 * (length // 4 - length // 4 * 9 // 50)


def windows(log_mel: Array, length: int) -> list[Array]:
    """[frames, bands] as crnn-fwd cuts it: overlapping windows, the last one ending at the end."""
    last = max(0, len(log_mel) - length)
    return [log_mel[None, at : at + length] for at in [*range(0, last, window_hop(length)), last]]


RUNTIMES: dict[str, Callable[[Path, int, bool], Network]] = {
    "ONNX Runtime fp32": partial(onnx_runtime, "fp32"),
    "OpenVINO fp32": partial(open_vino, "fp32"),
    "ONNX Runtime int8": partial(onnx_runtime, "int8"),
    "OpenVINO bf16": partial(open_vino, "bf16"),
    "OpenVINO int8": partial(open_vino, "int8"),
    "PyTorch bf16": pytorch_bf16,
}
