"""Writes the tiny networks of tests/cli/data/networks, with their makers' runtimes' scores.

usage: make_networks.py FOLDER

Each takes 8 bands and scores 3 classes. NAME.txt has its scores for the first FRAMES of features().
"""
# mypy: ignore-errors

import sys
from pathlib import Path

import flatbuffers
import numpy as np
import onnx
import onnxruntime
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

FRAMES, BANDS, CLASSES = 12, 8, 3
RANDOM = np.random.default_rng(1)


def features():
    """As in tests/cli/import.bats."""
    return np.sin(np.arange(FRAMES * BANDS) ** 2 / 7).reshape(FRAMES, BANDS).astype("f")


def weights(*shape):
    return RANDOM.normal(0, 0.5, shape).astype("f")


def onnx_model(signature, body, **tensors):
    model = onnx.parser.parse_model(
        f'<ir_version: 9, opset_import: ["" : 17]> network {signature} {{ {body} }}'
    )
    for name, values in tensors.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return model


def crnn():
    """Bands by frames in, classes by frames and attention-pooled tags out, at any length."""
    return onnx_model(
        "(float[N, 8, T] x) => (float[N, 3, S] strong, float[N, 3] weak)",
        """image = Unsqueeze(x, one)
        padded = Pad(image, pads)
        c = Conv<strides = [2, 1]>(padded, kernel)
        n = BatchNormalization(c, scale, shift, shift, scale)
        gate = Sigmoid(n)
        silu = Mul(n, gate)
        pooled = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(silu)
        turned = Transpose<perm = [3, 0, 1, 2]>(pooled)
        kept = Shape<end = 2>(turned)
        shape = Concat<axis = 0>(kept, rest)
        steps = Reshape(turned, shape)
        both = GRU<hidden_size = 2, direction = "bidirectional", linear_before_reset = 1>(
            steps, w, r, b)
        last = Transpose<perm = [2, 0, 1, 3]>(both)
        states = Reshape(last, merge)
        product = MatMul(states, dense)
        logits = Add(product, bias)
        frames = Sigmoid(logits)
        strong = Transpose<perm = [0, 2, 1]>(frames)
        attention = Softmax(product)
        weighted = Mul(frames, attention)
        top = ReduceSum<keepdims = 0>(weighted, one)
        bottom = ReduceSum<keepdims = 0>(attention, one)
        weak = Div(top, bottom)""",
        one=[1],
        rest=[-1],
        merge=[0, 0, -1],
        pads=[0, 0, 0, 1, 0, 0, 1, 1],
        kernel=weights(3, 1, 2, 3),
        scale=1 + abs(weights(3)),
        shift=weights(3),
        w=weights(2, 6, 6),
        r=weights(2, 6, 2),
        b=weights(2, 12),
        dense=3 * weights(4, CLASSES),
        bias=weights(CLASSES),
    )


def tagger(ending="logits = Identity(z)", shape="N, 1, T, 8", outputs="float[N, 3] logits"):
    return onnx_model(
        f"(float[{shape}] x) => ({outputs})",
        f"""c = Conv<pads = [1, 1, 1, 1]>(x, kernel)
        r = Relu(c)
        p = GlobalAveragePool(r)
        v = Flatten(p)
        z = Gemm<transB = 1>(v, dense, bias)
        {ending}""",
        kernel=weights(4, 1, 3, 3),
        dense=weights(CLASSES, 4),
        bias=weights(CLASSES),
    )


class Lite:
    """Builds a TFLite file. Weights are stored as `kind`; int8 and uint8 quantise everything."""

    def __init__(self, kind):
        self.kind, self.quantised = kind, kind in ("int8", "uint8")
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators = [], []

    def tensor(self, shape, kind="float32", values=None, scale=None, zero=0, axis=0):
        tensor = schema.TensorT()
        tensor.shape, tensor.type = list(shape), getattr(schema.TensorType, kind.upper())
        tensor.name = f"t{len(self.graph.tensors)}"
        if values is not None:
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = list(np.asarray(values, kind).tobytes())
            tensor.buffer = len(self.model.buffers) - 1
        if scale is not None:
            q = tensor.quantization = schema.QuantizationParametersT()
            q.scale, q.quantizedDimension = list(np.ravel(scale)), axis
            q.zeroPoint = [zero] * len(q.scale)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def result(self, shape, low=-8, high=8):
        if not self.quantised:
            return self.tensor(shape)
        scale = (high - low) / 256 if high == 1 else (high - low) / 255
        zero = round(-low / scale) - 128 * (self.kind == "int8")
        return self.tensor(shape, self.kind, scale=scale, zero=zero)

    def op(self, name, inputs, output, options=None, **fields):
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        operator.opcodeIndex = len(self.model.operatorCodes)
        operator.inputs, operator.outputs = inputs, list(np.ravel(output))
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, options)
            operator.builtinOptions = getattr(schema, f"{options}T")()
            vars(operator.builtinOptions).update(fields)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return output

    def integers(self, values):
        return self.tensor(np.shape(values), "int32", values)

    def parameters(self, x, shape, axis=0):
        """A weight and a bias for the layer after `x`."""
        weight, bias = weights(*shape), weights(shape[axis])
        if self.kind == "float32":
            return [self.tensor(v.shape, values=v) for v in (weight, bias)]
        if self.kind == "float16":
            stored = [(self.tensor(v.shape, "float16", v), v.shape) for v in (weight, bias)]
            return [self.op("DEQUANTIZE", [t], self.tensor(shape)) for t, shape in stored]
        per_channel = self.kind == "int8" and len(shape) == 4
        others = tuple(i for i in range(len(shape)) if i != axis or not per_channel)
        scale, zero = abs(weight).max(others, keepdims=True) / 127, 128 * (self.kind == "uint8")
        both = scale.ravel() * self.graph.tensors[x].quantization.scale[0]
        return [
            self.tensor(shape, self.kind, np.round(weight / scale) + zero, scale, zero, axis),
            self.tensor(bias.shape, "int32", np.round(bias / both), both),
        ]

    def finish(self, x, y):
        self.graph.inputs, self.graph.outputs = [x], [y]
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def mobile_net(kind):
    net = Lite(kind)
    op, result = net.op, net.result
    start = x = net.tensor([1, FRAMES, BANDS])
    if net.quantised:
        x = op("QUANTIZE", [x], result([1, FRAMES, BANDS], -1.1, 1.1))
    shape = [1, FRAMES, BANDS, 1]
    x = op("RESHAPE", [x, net.integers(shape)], result(shape, -1.1, 1.1))
    # In the quantised files, only the result's range says ReLU6.
    relu6 = dict(fusedActivationFunction=0 if net.quantised else 3)
    x = [x, *net.parameters(x, [4, 3, 2, 1])]
    x = op("CONV_2D", x, result([1, 6, 8, 4], 0, 6), "Conv2DOptions", strideH=2, strideW=1, **relu6)
    x = op("PAD", [x, net.integers([[0, 0], [1, 0], [0, 2], [0, 0]])], result([1, 7, 10, 4], 0, 6))
    x = [x, *net.parameters(x, [1, 2, 3, 8], 3)]
    window = dict(padding=1, strideH=1, strideW=2, dilationHFactor=2, depthMultiplier=2)
    x = op("DEPTHWISE_CONV_2D", x, result([1, 5, 4, 8]), "DepthwiseConv2DOptions", **window)
    x = op("ADD", [x, op("HARD_SWISH", [x], result([1, 5, 4, 8]))], result([1, 5, 4, 8]))
    window = dict(strideH=2, strideW=1, filterHeight=2, filterWidth=3)
    x = op("AVERAGE_POOL_2D", [x], result([1, 3, 4, 8]), "Pool2DOptions", **window)
    if kind.startswith("float"):
        x = op("MEAN", [x, net.integers([1, 2])], result([1, 8]), "ReducerOptions")
    else:
        window = dict(padding=1, strideH=1, strideW=1, filterHeight=3, filterWidth=4)
        x = op("AVERAGE_POOL_2D", [x], result([1, 1, 1, 8]), "Pool2DOptions", **window)
    x = [x, *net.parameters(x, [CLASSES, 8])]
    x = op("FULLY_CONNECTED", x, result([1, CLASSES]), "FullyConnectedOptions")
    x = op("LOGISTIC", [x], result([1, CLASSES], 0, 1))
    if net.quantised:
        x = op("DEQUANTIZE", [x], net.tensor([1, CLASSES]))
    return net.finish(start, x)


def assorted():
    """Scores per frame, through the ops that mobile_net leaves out."""
    net = Lite("float32")
    integers = net.integers

    def op(name, inputs, shape, options=None, **fields):
        return net.op(name, inputs, net.tensor(shape), options, **fields)

    def floats(*shape):
        return net.tensor(shape, values=weights(*shape))

    start = net.tensor([1, FRAMES, BANDS])
    x = op("EXPAND_DIMS", [start, integers(-1)], [1, 12, 8, 1])
    fill = net.tensor([], values=-0.5)
    x = op("PADV2", [x, integers([[0, 0], [0, 0], [1, 1], [0, 0]]), fill], [1, 12, 10, 1])
    window = dict(strideH=2, strideW=1, filterHeight=2, filterWidth=3)
    x = op("MAX_POOL_2D", [x], [1, 6, 10, 1], "Pool2DOptions", **window)
    x = op("SQUEEZE", [x], [1, 6, 10], "SqueezeOptions", squeezeDims=[3])
    x = op("SUB", [x, floats(10)], [1, 6, 10], "SubOptions", fusedActivationFunction=2)
    half = [1, 6, 5]
    halves = [net.tensor(half), net.tensor(half)]
    a, b = net.op("SPLIT", [integers(2), x], halves, "SplitOptions", numSplits=2)
    a = op("PRELU", [op("MUL", [a, floats(6, 1)], half), floats(5)], half)
    b = op("RSQRT", [op("EXP", [op("SQUARE", [b], half)], half)], half)
    c = op("LEAKY_RELU", [op("LOG", [b], half)], half, "LeakyReluOptions", alpha=0.3)
    parts = [op("DIV", [a, b], half), op("GELU", [op("MAXIMUM", [a, c], half)], half)]
    x = op("PACK", parts, [1, 2, 6, 5], "PackOptions", valuesCount=2, axis=1)
    x = op("TRANSPOSE", [x, integers([0, 2, 3, 1])], [1, 6, 5, 2])
    limits = [integers(each) for each in ([0, 0, 1, -1], [0, 0, -1, 0], [1, 1, 2, 1])]
    masks = dict(beginMask=3, endMask=3, shrinkAxisMask=8)
    y = op("STRIDED_SLICE", [x, *limits], [1, 6, 2], "StridedSliceOptions", **masks)
    parts = [y, op("SUM", [x, integers([3])], half, "ReducerOptions")]
    x = op("CONCATENATION", parts, [1, 6, 7], "ConcatenationOptions", axis=-1)
    shape = net.op("SHAPE", [x], net.tensor([3], "int32"), "ShapeOptions", outType=2)
    x = op("RESHAPE", [op("TANH", [x], [1, 6, 7]), shape], [1, 6, 7])
    x = [x, floats(CLASSES, 7), -1]
    x = op("FULLY_CONNECTED", x, [1, 6, CLASSES], "FullyConnectedOptions", keepNumDims=True)
    return net.finish(start, op("SOFTMAX", [x], [1, 6, CLASSES], "SoftmaxOptions", beta=2.0))


def unsupported():
    net = Lite("float32")
    x = net.tensor([1, FRAMES, BANDS])
    return net.finish(x, net.op("COS", [x], net.tensor([1, FRAMES, BANDS])))


def main(folder):
    def save_scores(name, scores):
        np.savetxt(folder / f"{name}.txt", scores.reshape(-1, CLASSES), "%.6f", "\t")

    def run(model, x):
        return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"x": x})

    model = crnn()
    strong, weak = run(model, features().T[None].copy())
    save_scores("crnn", strong[0].T)
    save_scores("crnn-tags", weak)
    onnx.save(model, folder / "crnn.onnx")
    model = tagger()
    save_scores("tagger", 1 / (1 + np.exp(-run(model, features()[None, None])[0])))
    onnx.save(model, folder / "tagger.onnx")
    (folder / "weights.data").unlink(missing_ok=True)
    beside = dict(save_as_external_data=True, location="weights.data", size_threshold=0)
    onnx.save(model, folder / "external.onnx", **beside)
    two_heads = "a = Sigmoid(z) q = Gemm<transB = 1>(v, dense) b = Sigmoid(q)"
    refused = {
        "unsupported": tagger("logits = Cos(z)"),
        "unclear": tagger("logits = Tanh(z)"),
        "two-heads": tagger(two_heads, outputs="float[N, 3] a, float[N, 3] b"),
        "square": tagger(shape="1, 1, 8, 8"),
        "waveform": tagger(shape="N, T"),
    }
    for name, model in refused.items():
        onnx.save(model, folder / f"{name}.onnx")

    files = {kind: mobile_net(kind) for kind in ("float32", "float16", "int8", "uint8")}
    for kind, content in (files | {"assorted": assorted()}).items():
        (folder / f"{kind}.tflite").write_bytes(content)
        lite = Interpreter(model_content=content)
        lite.allocate_tensors()
        lite.set_tensor(lite.get_input_details()[0]["index"], features()[None])
        lite.invoke()
        save_scores(kind, lite.get_tensor(lite.get_output_details()[0]["index"]))
    (folder / "unsupported.tflite").write_bytes(unsupported())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
