"""Taking a model file into the registry."""

import re

from stumpwise.app.errors import TooLargeError
from stumpwise.app.exchange.model_file import unpack
from stumpwise.app.payloads.models import NAME_PATTERN, NAME_RULE, ModelCard
from stumpwise.app.registry.publishing import import_model
from stumpwise.app.storage.database import Database
from stumpwise.app.tables.options import Limits
from stumpwise.core.errors import OptionError


def import_file(database: Database, data: bytes, *, name: str | None, limits: Limits) -> ModelCard:
    bundle = unpack(data)
    name = name or bundle.card.name
    if not re.fullmatch(NAME_PATTERN, name):
        raise OptionError(f"The name in the file cannot be used. Give a name: {NAME_RULE}.")
    # The memory that a prediction takes grows with both.
    for unit, count, limit in (
        ("classes", bundle.model.n_classes, limits.max_classes),
        ("columns", len(bundle.schema.inputs), limits.max_columns),
    ):
        if count > limit:
            raise TooLargeError(
                f"The model has {count:,} {unit}, and the limit is {limit:,}. "
                f"Raise STUMPWISE_MAX_{unit.upper()}."
            )
    return import_model(database, bundle, name=name)
