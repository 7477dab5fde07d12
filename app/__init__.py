"""The service: tables in, versioned models and predictions out."""
