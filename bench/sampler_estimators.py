"""NumPy implementations of the methods that scikit-learn lacks, for sampler.py. Labels are class indices."""

from collections.abc import Callable
from typing import Self

import numpy as np
import scipy.linalg
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.preprocessing import normalize

RIDGE = 0.01  # facelab's default `regularization` for lda and crc.
PROBE_BLOCK_SIZE = 1024


def group_by_class(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a zero-padded array of shape (class_count, max_class_size, feature_count), and the mask of its rows."""
    class_sizes = np.bincount(y)
    mask = np.arange(class_sizes.max()) < class_sizes[:, None]
    groups = np.zeros((*mask.shape, x.shape[1]), x.dtype)
    groups[mask] = x[np.argsort(y, kind="stable")]
    return groups, mask


def predict_in_blocks(predict_block: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> np.ndarray:
    starts = range(0, len(x), PROBE_BLOCK_SIZE)
    return np.concatenate([predict_block(x[start : start + PROBE_BLOCK_SIZE]) for start in starts])


class LinearProjection(TransformerMixin, BaseEstimator):
    mean_: np.ndarray
    basis_: np.ndarray  # feature_count × dimension_count

    def transform(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) @ self.basis_


class RidgeDiscriminants(LinearProjection):
    """LDA with a ridge. With more features than samples, it is solved in an orthonormal basis of the samples."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.mean_ = x.mean(0)
        coordinates, span = x - self.mean_, None
        if x.shape[1] > len(x):
            span, triangle = scipy.linalg.qr(coordinates.T, mode="economic")
            coordinates = triangle.T
        groups, mask = group_by_class(coordinates, y)
        class_sizes = mask.sum(1, keepdims=True).astype(x.dtype)
        means = groups.sum(1) / class_sizes
        residuals = coordinates - means[y]
        degrees_of_freedom, order = len(x) - len(means), coordinates.shape[1]
        within = residuals.T @ residuals / degrees_of_freedom
        within[np.diag_indices(order)] += RIDGE * within.trace() / min(degrees_of_freedom, order)
        factor = scipy.linalg.cholesky(within, lower=True)
        whitened_means = scipy.linalg.solve_triangular(factor, (np.sqrt(class_sizes) * means).T, lower=True)
        axes = scipy.linalg.svd(whitened_means, full_matrices=False)[0][:, : len(means) - 1]
        basis = scipy.linalg.solve_triangular(factor, axes, lower=True, trans="T")
        self.basis_ = basis if span is None else span @ basis
        return self


class CommonVectors(LinearProjection):
    """Discriminative common vectors, from a QR decomposition of the within-class differences."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.mean_ = x.mean(0)
        first_indices = np.unique(y, return_index=True)[1]
        references = x[first_indices]
        span = scipy.linalg.qr(np.delete(x - references[y], first_indices, 0).T, mode="economic")[0]
        references -= references.mean(0)
        common_vectors = references - references @ span @ span.T
        self.basis_ = scipy.linalg.svd(common_vectors.T, full_matrices=False)[0][:, :-1]
        return self


class CollaborativeRepresentation(ClassifierMixin, BaseEstimator):
    """Solves the smaller of the two ridge systems, in double precision, since they are ill-conditioned."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        self.groups_ = group_by_class(normalize(x), y)[0]
        atoms = self.groups_.reshape(-1, x.shape[1]).astype(np.float64)
        is_dual = len(atoms) < x.shape[1]
        gram = atoms @ atoms.T if is_dual else atoms.T @ atoms
        gram[np.diag_indices(len(gram))] += RIDGE
        inverse = scipy.linalg.inv(gram, assume_a="pos")
        self.encoder_ = (inverse @ atoms if is_dual else atoms @ inverse).astype(x.dtype)
        has_small_classes = self.groups_.shape[1] < x.shape[1]
        self.class_grams_ = self.groups_ @ self.groups_.mT if has_small_classes else None
        return self

    def predict_block(self, probes: np.ndarray) -> np.ndarray:
        codes = (self.encoder_ @ probes.T).reshape(len(self.groups_), -1, len(probes))
        if self.class_grams_ is None:
            squared_residuals = np.square(self.groups_.mT @ codes - probes.T).sum(1)
        else:
            products = (self.groups_.reshape(self.encoder_.shape) @ probes.T).reshape(codes.shape)
            squared_residuals = 1 + np.einsum("kij,kij->kj", codes, self.class_grams_ @ codes - 2 * products)
        return (squared_residuals / np.einsum("kij,kij->kj", codes, codes)).argmin(0)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return predict_in_blocks(self.predict_block, normalize(x))


class NearestSubspace(ClassifierMixin, BaseEstimator):
    """Linear regression classification: the class whose span contains the largest part of the probe."""

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        groups, mask = group_by_class(x, y)
        self.bases_ = np.ascontiguousarray(np.linalg.qr(groups.mT).Q.mT * mask[:, :, None])
        return self

    def predict_block(self, probes: np.ndarray) -> np.ndarray:
        coordinates = (self.bases_.reshape(-1, probes.shape[1]) @ probes.T).reshape(len(self.bases_), -1, len(probes))
        return np.einsum("kij,kij->kj", coordinates, coordinates).argmax(0)

    def predict(self, x: np.ndarray) -> np.ndarray:
        return predict_in_blocks(self.predict_block, x)
