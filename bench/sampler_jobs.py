"""Draws the jobs of sampler.py. A job depends only on the seed and its index, and never on a measured time.

The method, preprocessing, classifier, data type, protocol and interface are drawn first. The counts of samples,
features and classes are then each log-uniform from 10 to 50,000; samples are rounded down to equal classes, and the
features of images to a square. The sizes are redrawn if:

- the job is undefined (see is_valid);
- a coarse operation count of the textbook algorithm exceeds MAX_SECONDS, or its arrays exceed MAX_BYTES;
- that count puts the timed part under MIN_SECONDS. A fraction SHORT_JOB_FRACTION of the jobs is exempt from this rule.

If no sizes are accepted in MAX_ATTEMPT_COUNT attempts, the whole job is redrawn.
"""

import math
import random
from dataclasses import dataclass, replace

MIN_SIZE, MAX_SIZE = 10, 50_000
MIN_SECONDS, MAX_SECONDS = 1.5, 12
MAX_BYTES = 4e9
SHORT_JOB_FRACTION = 0.15
MAX_ATTEMPT_COUNT = 3000

METHODS = (
    "none",
    "eigenfaces",
    "eigenfaces-variance",
    "eigenfaces-whiten",
    "lda",
    "fisherfaces",
    "kernel-pca",
    "dcv",
    "crc",
    "lrc",
)
METHODS_WITH_COMPONENT_COUNT = ("eigenfaces", "eigenfaces-whiten", "fisherfaces", "kernel-pca")
SCORING_METHODS = ("crc", "lrc")
CLASSIFIERS = ("nearest-neighbor",) * 4 + ("nearest-mean", "svm-linear", "svm-rbf", "qda")
PREPROCESSORS = ("",) * 4 + ("z-score", "select-features")
IMAGE_TYPES = ("uint8", "png", "jpg")
DATA_TYPES = (*IMAGE_TYPES, "float32", "float64", "csv")
PREDICT_DATA_TYPES = ("png", "jpg", "csv")  # The formats that `facelab predict` reads.
PROTOCOLS = ("first", "holdout", "k-fold", "leave-one-out")
INTERFACES = ("command", "command", "python", "predict")

PIXEL_SCALE = 32  # The standard deviation of a pixel. That of a table's feature is 1.
SECONDS_PER_FLOP = 1 / 6e10  # In a matrix product.
SECONDS_PER_ELEMENT = 1 / 4e9  # In a matrix-vector product.


@dataclass(frozen=True)
class Job:
    method: str
    preprocessor: str  # Empty if there is none.
    classifier: str  # Empty for SCORING_METHODS.
    neighbor_count: int
    metric: str
    data_type: str
    protocol: str
    interface: str
    repeat_count: int  # For holdout.
    fold_count: int  # For k-fold.
    train_fraction: float  # For first and holdout.
    data_seed: int
    class_count: int = 0
    class_size: int = 0
    feature_count: int = 0
    selected_count: int = 0  # For select-features.
    component_count: int = 0  # For METHODS_WITH_COMPONENT_COUNT.

    @property
    def sample_count(self) -> int:
        return self.class_count * self.class_size

    @property
    def train_per_class(self) -> int:
        """The size of the smallest class in a training set."""
        if self.protocol == "k-fold":
            return self.class_size - math.ceil(self.class_size / self.fold_count)
        if self.protocol == "leave-one-out":
            return self.class_size - 1
        return max(1, int(self.train_fraction * self.class_size))

    @property
    def train_count(self) -> int:
        if self.protocol in ("k-fold", "leave-one-out"):
            return self.sample_count - self.sample_count // self.split_count
        return self.class_count * self.train_per_class

    @property
    def test_count(self) -> int:
        return self.sample_count - self.train_count

    @property
    def split_count(self) -> int:
        counts = {"holdout": self.repeat_count, "k-fold": self.fold_count, "leave-one-out": self.sample_count}
        return counts.get(self.protocol, 1)

    @property
    def input_dimension(self) -> int:
        """The number of features that the method receives."""
        return self.selected_count if self.preprocessor == "select-features" else self.feature_count

    @property
    def output_dimension(self) -> int:
        """The number of features that the classifier receives; an upper bound for eigenfaces-variance."""
        return {
            "eigenfaces": self.component_count,
            "eigenfaces-whiten": self.component_count,
            "eigenfaces-variance": min(self.input_dimension, self.train_count, 400),
            "kernel-pca": self.component_count,
            "lda": min(self.input_dimension, self.class_count - 1),
            "fisherfaces": min(self.component_count, self.class_count - 1),
            "dcv": self.class_count - 1,
        }.get(self.method, self.input_dimension)

    @property
    def input_variance(self) -> float:
        """The nominal variance of a feature that the method receives."""
        return PIXEL_SCALE**2 if self.data_type in IMAGE_TYPES and self.preprocessor != "z-score" else 1

    @property
    def kernel_gamma(self) -> float:
        """For kernel-pca: the reciprocal of the nominal mean squared distance."""
        return 1 / (2 * self.input_dimension * self.input_variance)

    @property
    def linear_svm_cost(self) -> float:
        """10 divided by the nominal squared norm of the classifier's input, since C depends on the scale."""
        if self.method in ("lda", "fisherfaces", "eigenfaces-whiten"):
            return 10 / self.output_dimension
        return 10 if self.method == "kernel-pca" else 10 / (self.input_dimension * self.input_variance)

    @property
    def needs_ridge(self) -> bool:
        """For lda: whether the within-class scatter is singular or ill-conditioned."""
        return self.train_count - self.class_count < 2 * self.input_dimension

    @property
    def is_single_search(self) -> bool:
        """Whether leave-one-out reduces to one neighbor search, without refitting."""
        settings = (self.protocol, self.preprocessor, self.method, self.classifier)
        return settings == ("leave-one-out", "", "none", "nearest-neighbor")


def describe_job(job: Job) -> str:
    preprocessor = (
        f"select-features {job.selected_count}" if job.preprocessor == "select-features" else job.preprocessor
    )
    method = f"{job.method} {job.component_count}" if job.method in METHODS_WITH_COMPONENT_COUNT else job.method
    classifier = f"{job.neighbor_count}-NN {job.metric}" if job.classifier == "nearest-neighbor" else job.classifier
    protocol = {
        "first": f"first {job.train_per_class}",
        "holdout": f"holdout {job.train_per_class} × {job.repeat_count}",
        "k-fold": f"{job.fold_count}-fold",
    }.get(job.protocol, job.protocol)
    pipeline = ", ".join(filter(None, [preprocessor, method, classifier]))
    data = f"{job.sample_count:,} × {job.feature_count:,} {job.data_type}, {job.class_count:,} classes"
    return f"{pipeline}; {data}; {protocol}; {job.interface}"


def select_pca_solver(sample_count: int, feature_count: int, component_count: int) -> str:
    """Return scikit-learn's exact solver: its default for a tall matrix, and otherwise arpack for few components."""
    if feature_count <= 1000 and sample_count >= 10 * feature_count:
        return "covariance_eigh"
    return "arpack" if 5 * component_count <= min(sample_count, feature_count) else "full"


def is_valid(job: Job) -> bool:
    """Return whether every step is defined for the sizes of `job`, on both sides."""
    if job.class_size < 2 or (job.protocol == "k-fold" and job.class_size < job.fold_count):
        return False
    uses_within_scatter = job.method in ("lda", "fisherfaces", "dcv") or job.preprocessor == "select-features"
    within_rank = min(job.train_count - job.class_count, job.input_dimension)
    total_rank = min(job.train_count - 1, job.input_dimension)
    return not (
        (uses_within_scatter and job.train_per_class < 2)
        or (job.preprocessor == "select-features" and job.selected_count >= job.feature_count)
        or (job.method in METHODS_WITH_COMPONENT_COUNT and job.component_count >= total_rank)
        or (job.method == "fisherfaces" and 2 * job.component_count > within_rank)
        or (job.method == "dcv" and (job.train_count > job.input_dimension or job.classifier == "qda"))
        or (job.method == "lrc" and 2 * job.train_count > job.class_count * job.input_dimension)
        or (job.classifier == "nearest-neighbor" and job.train_per_class < job.neighbor_count)
        or (job.classifier == "qda" and job.train_per_class < 2 * job.output_dimension)
        or (job.classifier == "qda" and job.method == "lda" and job.needs_ridge)
    )


def estimate_svd_seconds(row_count: int, column_count: int) -> float:
    short, long = sorted((row_count, column_count))
    return (8 * long * short**2 + 16 * short**3) * SECONDS_PER_FLOP + 3e-8 * long * short


def estimate_pca_seconds(n: int, p: int, component_count: int) -> float:
    return {
        "covariance_eigh": (n * p**2 + 10 * p**3) * SECONDS_PER_FLOP,
        "arpack": 2 * (3 * component_count + 30) * n * p * SECONDS_PER_ELEMENT,
        "full": estimate_svd_seconds(n, p),
    }[select_pca_solver(n, p, component_count)]


def estimate_method_seconds(job: Job) -> tuple[float, float]:
    """Return the times to fit and to apply the method, on one split."""
    n, t, p, c, k = job.train_count, job.test_count, job.input_dimension, job.class_count, job.component_count
    rank = min(n, p)
    projection = 2 * p * job.output_dimension * SECONDS_PER_FLOP  # Per sample.
    match job.method:
        case "none":
            return 0, 0
        case "kernel-pca":
            kernel = n * (2 * (p + k) * SECONDS_PER_FLOP + 1e-8)  # Per sample.
            return n * kernel + (3 * k + 30) * n**2 * SECONDS_PER_ELEMENT, t * kernel
        case "crc":
            scoring = t * n * ((4 * p + 2 * min(p, n / c)) * SECONDS_PER_FLOP + 1e-8)
            return (4 * n * p * rank + 3 * rank**3) * SECONDS_PER_FLOP, scoring
        case "lrc":
            return c * estimate_svd_seconds(n // c, p), t * n * (2 * p * SECONDS_PER_FLOP + 4e-9)
        case "lda" | "dcv":
            fitting = estimate_svd_seconds(n, p) + estimate_svd_seconds(c, rank)
        case "eigenfaces-variance":
            fitting = estimate_pca_seconds(n, p, rank)
        case _:
            fitting = estimate_pca_seconds(n, p, k)
    return fitting + n * projection, t * projection


def estimate_classifier_seconds(job: Job) -> tuple[float, float]:
    """Return the times to fit and to apply the classifier, on one split."""
    n, t, d, c = job.train_count, job.test_count, job.output_dimension, job.class_count
    match job.classifier:
        case "nearest-neighbor" if job.metric == "manhattan":
            return 0, t * n * (4e-10 * d + 2e-9)
        case "nearest-neighbor":
            return 0, t * n * (2 * d * SECONDS_PER_FLOP + (1e-8 if job.metric == "cosine" else 2e-9))
        case "nearest-mean":
            return c * (3e-5 + 1e-9 * n), t * c * (2 * d * SECONDS_PER_FLOP + 2e-9)
        case "qda":
            return c * (2e-4 + estimate_svd_seconds(n // c, d)), t * c * d * (2 * d * SECONDS_PER_FLOP + 4e-9)
        case "svm-linear" | "svm-rbf":
            kernel = n * (4e-10 * d + 3e-8)  # Per sample.
            return n * kernel + 5e-6 * c**2, t * (kernel + 2e-9 * c * (n + 2 * c))
    return 0, 0


def estimate_seconds(job: Job) -> tuple[float, float]:
    """Return the time of the timed part, and the total, which includes the training that precedes `predict`."""
    n, t, p = job.train_count, job.test_count, job.feature_count
    reading = {"csv": 1.5e-7 * p, "png": 5e-5 + 1e-8 * p, "jpg": 5e-5 + 1e-8 * p}.get(job.data_type, 2e-9 * p)
    copying = (1.5e-8 if job.preprocessor else 5e-9) * p  # Like `reading`, per sample.
    method, classifier = estimate_method_seconds(job), estimate_classifier_seconds(job)
    fitting = 3e-3 + n * copying + method[0] + classifier[0]
    testing = t * (copying + 5e-9 * job.class_count) + method[1] + classifier[1]
    total = (n + t) * reading + job.split_count * testing + (1 if job.is_single_search else job.split_count) * fitting
    return (t * reading + testing if job.interface == "predict" else total), total


def estimate_bytes(job: Job) -> float:
    """Count four copies of the data and of the largest square matrix, in double precision."""
    n = job.train_count
    order = n if job.method == "kernel-pca" else 0 if job.method == "none" else min(n, job.input_dimension)
    return 4 * 8 * (job.sample_count * job.feature_count + order**2)


def draw_log_uniform(rng: random.Random, low: int = MIN_SIZE, high: int = MAX_SIZE) -> int:
    return round(low * (high / low) ** rng.random())


def draw_settings(rng: random.Random) -> Job:
    method, interface = rng.choice(METHODS), rng.choice(INTERFACES)
    return Job(
        method=method,
        preprocessor=rng.choice(PREPROCESSORS),
        classifier="" if method in SCORING_METHODS else rng.choice(CLASSIFIERS),
        neighbor_count=rng.choice((1, 5)),
        metric=rng.choice(("euclidean", "cosine", "manhattan")),
        data_type=rng.choice(PREDICT_DATA_TYPES if interface == "predict" else DATA_TYPES),
        protocol="first" if interface == "predict" else rng.choice(PROTOCOLS),
        interface=interface,
        repeat_count=rng.choice((3, 5, 10)),
        fold_count=rng.choice((5, 10)),
        train_fraction=rng.choice((0.25, 0.5, 0.75)),
        data_seed=rng.getrandbits(32),
    )


def draw_sizes(job: Job, rng: random.Random) -> Job:
    sample_count, feature_count, class_count = (draw_log_uniform(rng) for _ in range(3))
    return replace(
        job,
        class_count=class_count,
        class_size=sample_count // class_count,
        feature_count=max(4, math.isqrt(feature_count)) ** 2 if job.data_type in IMAGE_TYPES else feature_count,
        selected_count=draw_log_uniform(rng, 10, 2000),
        component_count=draw_log_uniform(rng, 5, 200),
    )


def draw_job(seed: int, index: int) -> Job:
    rng = random.Random(f"{seed}:{index}")
    min_seconds = 0 if rng.random() < SHORT_JOB_FRACTION else MIN_SECONDS
    while True:
        settings = draw_settings(rng)
        for _ in range(MAX_ATTEMPT_COUNT):
            job = draw_sizes(settings, rng)
            if is_valid(job) and estimate_bytes(job) <= MAX_BYTES:
                timed_seconds, total_seconds = estimate_seconds(job)
                if timed_seconds >= min_seconds and total_seconds <= MAX_SECONDS:
                    return job
