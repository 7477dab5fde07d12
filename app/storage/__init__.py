"""The database: its tables, connections, migrations and large values."""
