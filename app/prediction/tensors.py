"""The Open Inference Protocol's tensors, as JSON or in its binary extension.

In binary, the tensors follow the JSON in its order: little-endian, row by row, a BYTES element
being a uint32 length and that many bytes.
"""

import math
import struct
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson
from numpy.typing import NDArray

from stumpwise.app.payloads.inference import (
    Datatype,
    InferenceRequest,
    InputTensor,
    RequestedOutput,
    TensorMetadata,
)
from stumpwise.app.prediction.answers import long_list
from stumpwise.app.prediction.predict import Prediction
from stumpwise.app.tables.encoding import Encoded, Encoder
from stumpwise.app.tables.names import quoted
from stumpwise.app.tables.reading.rows import check_unique, table_from_columns
from stumpwise.app.tables.schema import Schema
from stumpwise.core.errors import DataError, OptionError

_DTYPES = {
    "BOOL": "?",
    **{f"UINT{8 * size}": f"<u{size}" for size in (1, 2, 4, 8)},
    **{f"INT{8 * size}": f"<i{size}" for size in (1, 2, 4, 8)},
    **{f"FP{8 * size}": f"<f{size}" for size in (2, 4, 8)},
}
_LABEL_TYPES: dict[type, Datatype] = {bool: "BOOL", int: "INT64", float: "FP64", str: "BYTES"}
_COLUMN_TYPES: dict[str, Datatype] = {"numeric": "FP64", "boolean": "BOOL"}
_LENGTH = struct.Struct("<I")

# A tensor's elements, row by row. Those from JSON stay as they were sent, for the encoder to check.
Elements = NDArray[Any] | list[Any]


def describe_inputs(schema: Schema) -> list[TensorMetadata]:
    return [
        TensorMetadata(name=each.name, datatype=_COLUMN_TYPES.get(each.type, "BYTES"), shape=[-1])
        for each in schema.columns
    ]


def describe_outputs(schema: Schema) -> list[TensorMetadata]:
    outputs = [TensorMetadata(name="predict", datatype=_label_type(schema), shape=[-1])]
    if schema.classes is not None:
        shape = [-1, len(schema.classes)]
        outputs.append(TensorMetadata(name="predict_proba", datatype="FP64", shape=shape))
    return outputs


def count_rows(inputs: Sequence[InputTensor], schema: Schema) -> int:
    shape = inputs[0].shape
    return 1 if _is_matrix(inputs, schema) and len(shape) == 1 else shape[0]


def encode_inputs(inputs: Sequence[InputTensor], binary: memoryview, encoder: Encoder) -> Encoded:
    tensors = _read_all(inputs, binary)
    if _is_matrix(inputs, encoder.schema):
        elements, width = tensors[0], inputs[0].shape[-1]
        if isinstance(elements, list):
            return encoder.rows([elements[i : i + width] for i in range(0, len(elements), width)])
        return encoder.array(elements.reshape(-1, width))
    names = [tensor.name for tensor in inputs]
    check_unique(names)
    for tensor in inputs:
        if tensor.shape not in ([inputs[0].shape[0]], [inputs[0].shape[0], 1]):
            raise DataError(
                f"The input {quoted(tensor.name)} has the shape {tensor.shape}. With one input "
                "for each feature, every one must be [n] or [n, 1], with the same n."
            )
    if len(tensors[0]) > 64:
        return encoder.table(table_from_columns(dict(zip(names, tensors, strict=True))))
    columns = [each if isinstance(each, list) else each.tolist() for each in tensors]
    return encoder.rows(list(map(list, zip(*columns, strict=True))), names)


def write_response(
    request: InferenceRequest, prediction: Prediction, *, name: str, version: int
) -> tuple[bytes, list[bytes]]:
    """The JSON, and the outputs that follow it in binary."""
    all_binary = request.parameters is not None and request.parameters.binary_data_output
    offered = ("predict",) if prediction.probabilities is None else ("predict", "predict_proba")
    outputs, tails = [], []
    for wanted in request.outputs or [RequestedOutput(name=each) for each in offered]:  # type: ignore[arg-type]
        output, values = _output(wanted.name, prediction)
        own_choice = wanted.parameters.binary_data if wanted.parameters else None
        if all_binary if own_choice is None else own_choice:
            tails.append(_write_binary(values, output["datatype"], prediction))
            output["parameters"] = {"binary_data_size": len(tails[-1])}
        else:
            output["data"] = long_list(prediction.labels() if wanted.name == "predict" else values)
        outputs.append(output)
    response: dict[str, Any] = {"model_name": name, "model_version": str(version)}
    if request.id is not None:
        response["id"] = request.id
    if prediction.warnings:
        response["parameters"] = {"warnings": "\n".join(prediction.warnings)}
    response["outputs"] = outputs
    return orjson.dumps(response, option=orjson.OPT_SERIALIZE_NUMPY), tails


def _is_matrix(inputs: Sequence[InputTensor], schema: Schema) -> bool:
    """Whether there is one tensor of whole rows, rather than one for each feature."""
    if len(inputs) > 1:
        return False
    if len(inputs[0].shape) == 2:
        return inputs[0].shape[1] > 1 or inputs[0].name not in schema.inputs
    return inputs[0].name not in schema.inputs and inputs[0].shape[0] == len(schema.inputs)


def _read_all(inputs: Sequence[InputTensor], binary: memoryview) -> list[Elements]:
    sizes = [each.parameters.binary_data_size if each.parameters else None for each in inputs]
    if (total := sum(filter(None, sizes))) != len(binary):
        raise DataError(
            f"The inputs' binary_data_size add up to {total:,} bytes, but {len(binary):,} follow "
            "the JSON, whose length must be in Inference-Header-Content-Length."
        )
    tensors = []
    for tensor, size in zip(inputs, sizes, strict=True):
        elements = _read_json(tensor) if size is None else _read_binary(tensor, binary[:size])
        binary = binary[size or 0 :]
        if len(elements) != math.prod(tensor.shape) or not len(elements):
            raise DataError(
                f"The input {quoted(tensor.name)} has {len(elements):,} values for the shape "
                f"{tensor.shape}. Send one or more rows, with as many values as the shape says."
            )
        tensors.append(elements)
    return tensors


def _read_json(tensor: InputTensor) -> list[Any]:
    data = tensor.data or []
    if not (data and type(data[0]) is list):
        return data
    width = tensor.shape[-1] if len(tensor.shape) == 2 else 1
    for position, row in enumerate(data, 1):
        if type(row) is not list or len(row) != width:
            raise DataError(
                f"Row {position} of the input {quoted(tensor.name)} is not a list of {width:,} "
                f"values, as the shape {tensor.shape} says."
            )
    return list(chain.from_iterable(data))


def _read_binary(tensor: InputTensor, data: memoryview) -> Elements:
    try:
        if tensor.datatype != "BYTES":
            return np.frombuffer(data, _DTYPES[tensor.datatype])
        texts: list[str] = []
        end, expected = 0, math.prod(tensor.shape)
        while end < len(data) and len(texts) <= expected:
            start = end + _LENGTH.size
            end = start + _LENGTH.unpack_from(data, end)[0]
            texts.append(str(data[start:end], "utf-8"))
        if end > len(data):
            raise ValueError("the last element is cut short")
    except ValueError, struct.error:
        raise DataError(
            f"The bytes of the input {quoted(tensor.name)} are not whole {tensor.datatype} values"
            f"{' in UTF-8' if tensor.datatype == 'BYTES' else ''}."
        ) from None
    return texts


def _label_type(schema: Schema) -> Datatype:
    return "FP64" if schema.classes is None else _LABEL_TYPES[type(schema.classes[0])]


def _output(name: str, prediction: Prediction) -> tuple[dict[str, Any], NDArray[Any]]:
    if name == "predict":
        datatype, values = _label_type(prediction.schema), prediction.predicted
    elif prediction.probabilities is None:
        raise OptionError("This model predicts a quantity, so its only output is 'predict'.")
    else:
        datatype, values = "FP64", prediction.probabilities
    return {"name": name, "datatype": datatype, "shape": values.shape}, values.ravel()


def _write_binary(values: NDArray[Any], datatype: Datatype, prediction: Prediction) -> bytes:
    """Whole numbers are class codes, which stand for their labels."""
    classes = prediction.schema.classes or []
    if datatype == "BYTES":
        encoded = [str(label).encode() for label in classes]
        elements = [_LENGTH.pack(len(text)) + text for text in encoded]
        return b"".join([elements[code] for code in values.tolist()])
    if values.dtype.kind == "i":
        values = np.array(classes)[values]
    return values.astype(_DTYPES[datatype], copy=False).tobytes()
