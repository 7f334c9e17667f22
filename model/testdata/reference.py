#!/usr/bin/env python3
"""Write reference.json: simulated data, and what scikit-learn and NumPy make of it."""

import json
from pathlib import Path

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.svm import SVR

ROWS, QUERIES, COLUMNS = 40, 6, 5


def lssvm(x: np.ndarray, y: np.ndarray, query: np.ndarray, width: float, penalty: float) -> np.ndarray:
    def kernel(a: np.ndarray) -> np.ndarray:
        return np.exp(-((a[:, None] - x[None]) ** 2).sum(2) / (2 * width**2))

    ones = np.ones((len(y), 1))
    system = np.block([[np.zeros((1, 1)), ones.T], [ones, kernel(x) + np.eye(len(y)) / penalty]])
    solution = np.linalg.solve(system, np.r_[0, y])
    return kernel(query) @ solution[1:] + solution[0]


def main() -> None:
    rng = np.random.default_rng(1)
    latent = rng.normal(size=(ROWS + QUERIES, COLUMNS))
    inputs = (latent @ rng.normal(size=(COLUMNS, COLUMNS)) * [1, 10, 0.1, 100, 3] + 7).round(3)
    target = (50 + 4 * latent[:, 0] + 3 * np.sin(2 * latent[:, 1]) + rng.normal(size=len(latent)))[:ROWS].round(3)
    x, query = np.split((inputs - inputs[:ROWS].mean(0)) / inputs[:ROWS].std(0), [ROWS])
    y = (target - target.mean()) / target.std()

    pca = PCA(3).fit(x)
    variances, scores = pca.transform(x).var(0), pca.transform(query)
    unit = np.sqrt(variances.sum())
    predictions = {
        "least squares": LinearRegression().fit(x, y).predict(query),
        "ridge": Ridge(0.1 * ROWS).fit(x, y).predict(query),
        "pls": PLSRegression(3).fit(x, y).predict(query).ravel(),
        "svr": SVR(C=3, gamma=0.2, epsilon=0.1, tol=1e-9).fit(x, y).predict(query),
        "lssvm": lssvm(x, y, query, 2, 10),
        "pca-lssvm": lssvm(pca.transform(x) / unit, y, scores / unit, 2, 10),
    }
    values = {name: p * target.std() + target.mean() for name, p in predictions.items()} | {
        "x": inputs[:ROWS].ravel(),
        "y": target,
        "query": inputs[ROWS:].ravel(),
        "variances": variances,
        "t2": (scores**2 / variances).sum(1),
        "residual": ((query - pca.inverse_transform(scores)) ** 2).sum(1),
    }
    lines = [f"{json.dumps(name)}: {json.dumps(v.tolist())}" for name, v in values.items()]
    Path(__file__).with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
