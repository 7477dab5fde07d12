"""One reader for every format: bytes or JSON rows in, a `Table` out."""
