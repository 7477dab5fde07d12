"""What travels over HTTP. The client shares these models."""
