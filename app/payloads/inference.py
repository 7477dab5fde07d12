"""The Open Inference Protocol (V2) on the wire."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

Datatype = Literal[
    "BOOL", "UINT8", "UINT16", "UINT32", "UINT64", "INT8", "INT16", "INT32", "INT64",
    "FP16", "FP32", "FP64", "BYTES",
]  # fmt: skip
Size = Annotated[int, Field(ge=0, lt=2**31)]


class InputParameters(BaseModel):
    binary_data_size: Annotated[int, Field(ge=0)] | None = Field(
        default=None,
        description="The tensor is this many bytes after the JSON, in place of `data`.",
    )


class InputTensor(BaseModel):
    name: str
    shape: list[Size] = Field(min_length=1, max_length=2)
    datatype: Datatype
    parameters: InputParameters | None = None
    data: list[Any] | None = Field(default=None, description="Row by row, flat or nested.")


class OutputParameters(BaseModel):
    binary_data: bool | None = None


class RequestedOutput(BaseModel):
    name: Literal["predict", "predict_proba"]
    parameters: OutputParameters | None = None


class InferenceParameters(BaseModel):
    binary_data_output: bool = False
    rounds: Annotated[int, Field(ge=1)] | None = Field(
        default=None, description="Use only the first rounds."
    )


class InferenceRequest(BaseModel):
    id: str | None = None
    parameters: InferenceParameters | None = None
    inputs: list[InputTensor] = Field(
        min_length=1,
        max_length=100_000,
        fail_fast=True,
        description="One tensor of rows × inputs under any name, or one for each feature by name.",
    )
    outputs: list[RequestedOutput] | None = Field(default=None, max_length=2)


class TensorMetadata(BaseModel):
    name: str
    datatype: Datatype
    shape: list[int]


class OutputTensor(TensorMetadata):
    parameters: dict[str, int] | None = None
    data: list[bool | int | float | str] | None = None


class InferenceResponse(BaseModel):
    model_name: str
    model_version: str
    id: str | None = None
    parameters: dict[str, str] | None = Field(
        default=None, description="`warnings`, one to a line."
    )
    outputs: list[OutputTensor]


class InferenceError(BaseModel):
    error: str


class ServerMetadata(BaseModel):
    name: str
    version: str
    extensions: list[str]


class ModelMetadata(BaseModel):
    name: str
    versions: list[str]
    platform: str
    inputs: list[TensorMetadata]
    outputs: list[TensorMetadata]
    parameters: dict[str, str] = Field(
        description="JSON lists: the `columns` of a lone input, and `predict_proba`'s `classes`."
    )


class ServerLive(BaseModel):
    live: bool


class ServerReady(BaseModel):
    ready: bool


class ModelReady(BaseModel):
    name: str
    ready: bool
