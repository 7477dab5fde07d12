"""The scikit-learn estimators, which `stumpwise.sklearn` makes public."""
