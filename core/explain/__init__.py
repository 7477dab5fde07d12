"""Why a model answers as it does, from its arrays alone."""
