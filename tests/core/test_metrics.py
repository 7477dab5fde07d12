import numpy as np
import pytest
from sklearn import metrics

from stumpwise.core.metrics import class_metrics, quantity_metrics


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_class_metrics_agree_with_scikit_learn(n_classes, weighted):
    random = np.random.default_rng(0)
    y = random.integers(n_classes, size=300, dtype=np.int32)
    odds = random.integers(1, 4, (300, n_classes)) + np.eye(n_classes)[y]
    p, weight = odds / odds.sum(axis=1, keepdims=True), random.random(300) if weighted else None
    ours, labels, by = class_metrics(y, p, weight), p.argmax(axis=1), {"sample_weight": weight}
    assert ours.accuracy == pytest.approx(metrics.accuracy_score(y, labels, **by))
    assert ours.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(y, labels, **by))
    assert ours.log_loss == pytest.approx(metrics.log_loss(y, p, **by))
    assert ours.roc_auc == pytest.approx(metrics.roc_auc_score(np.eye(n_classes)[y], p, **by))
    by_class = metrics.precision_recall_fscore_support(y, labels, average=None, **by)[:3]
    np.testing.assert_allclose([ours.precision, ours.recall, ours.f1], by_class)
    assert ours.confusion_matrix == metrics.confusion_matrix(y, labels).tolist()


def test_what_the_rows_cannot_define_is_none():
    one_class = class_metrics(np.zeros(2, dtype=np.int32), np.array([[1.0, 0], [1, 0]]))
    assert (one_class.roc_auc, one_class.recall, one_class.log_loss) == (None, [1, None], 0)
    assert quantity_metrics(np.full(3, 0.1), np.arange(3.0)).r2 is None


@pytest.mark.parametrize("unit", [1, 1e200])
def test_quantity_metrics_agree_with_scikit_learn(unit):
    y, predictions, weight = np.random.default_rng(0).random((3, 50))
    ours, by = quantity_metrics(y * unit, predictions * unit, weight), {"sample_weight": weight}
    assert ours.rmse / unit == pytest.approx(metrics.root_mean_squared_error(y, predictions, **by))
    assert ours.mae / unit == pytest.approx(metrics.mean_absolute_error(y, predictions, **by))
    assert ours.r2 == pytest.approx(metrics.r2_score(y, predictions, **by))
