"""A model in either file format."""

from importlib.util import find_spec

from stumpwise.app.exchange.model_file import ModelBundle, pack
from stumpwise.app.payloads.files import FileFormat
from stumpwise.core.errors import OptionError


def export(bundle: ModelBundle, format: FileFormat) -> bytes:
    if format == "stumpwise":
        return pack(bundle)
    if format != "onnx":
        raise OptionError("format must be stumpwise or onnx.")
    if find_spec("onnx") is None:
        raise OptionError(
            "Export to ONNX needs a package where the model is held: pip install onnx."
        )
    from stumpwise.app.exchange.onnx.conversion import to_onnx

    return to_onnx(bundle.model, bundle.schema, name=bundle.card.name, version=bundle.card.version)
