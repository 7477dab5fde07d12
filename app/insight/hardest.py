"""The rows that boosting weighted most, which are often mislabelled."""

import numpy as np

from stumpwise.app.insight.evidence import read_hardest
from stumpwise.app.insight.wording import label_of, values_of
from stumpwise.app.payloads.diagnostics import HardestRows, HardRow
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.paging import Paging


def hardest_rows(*, database: Database, loaded: LoadedModel, paging: Paging) -> HardestRows:
    schema, rows = loaded.schema, read_hardest(database, loaded.id)
    start = paging.after or 0
    page = slice(start, start + paging.limit)
    X = rows.X[page]
    outputs = loaded.predictor.outputs(X) if len(X) else np.empty(0)
    items = [
        HardRow(
            row=int(number),
            hardness=hardness,
            values=values,
            target=label_of(schema, y),
            prediction=label_of(schema, output.argmax() if schema.classes else output),
            probability=output[y] if schema.classes else None,
        )
        for number, hardness, values, y, output in zip(
            rows.numbers[page],
            rows.hardness[page],
            values_of(schema, X),
            rows.y[page],
            outputs,
            strict=True,
        )
    ]
    return HardestRows(
        model=loaded.name,
        version=loaded.version,
        n_rows=loaded.card.n_rows,
        columns=[feature.name for feature in schema.features],
        items=items,
        next=str(page.stop) if page.stop < len(rows.y) else None,
    )
