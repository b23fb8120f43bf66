"""The published ant maps: Herrmann and Ultsch's experiment and figures, and each map's quality."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image
from scipy.stats import ks_2samp
from sklearn.base import clone
from sklearn.datasets import load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from skswarm.datasets import FCPS_NAMES, make_four_gaussians, make_square
from skswarm.maps import A4C, ATTA, ESOM, EmergentACC, LumerFaieta, PreyModel
from skswarm.metrics import f_measure, minimal_path_length, trustworthiness
from skswarm.report import plot_landscape

OBJECTIVES = "traditional", "emergent"
# A wider fixed window takes in less similar items, so with the paper's alpha few drops succeed.
WIDE = {"radius": 3, "alpha": 0.65}
MAPS = {"shrinking": EmergentACC(), "fixed": EmergentACC(radius=2), "esom": ESOM()}
MOST_ROWS = 2000  # of the sets for 64 × 64


class MapOnly(EmergentACC):
    """Skips U*C, which the experiment does not score."""

    def _retrieve(self, items, grid, cells, colony):
        return np.zeros(grid.shape), np.zeros(len(cells), int)


def fcps(folder: Path, name: str) -> tuple[np.ndarray, np.ndarray]:
    frame = pd.read_csv(folder / f"{name}.csv")
    return frame.drop(columns="class").to_numpy(), frame["class"].to_numpy()


def fits(model, X: np.ndarray, n_seeds: int, first: int = 0) -> list:
    return [clone(model).set_params(random_state=first + s).fit(X) for s in range(n_seeds)]


def trust(X: np.ndarray, model) -> float:
    return trustworthiness(X, model.embedding_, model.grid_shape_)


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def experiment(options: argparse.Namespace) -> None:
    """Section 6: minimal path length with and without the output density term."""
    print_row("Set", "Divided by", *OBJECTIVES, "Ratio", "p")
    for normalize in ("max", "mean"):
        for name in FCPS_NAMES:
            X, _ = fcps(options.data, name)
            lengths = []
            for objective in OBJECTIVES:
                model = MapOnly(objective=objective, radius=2, normalize=normalize, n_steps=1000)
                runs = fits(model, X, options.runs)
                lengths.append([minimal_path_length(X, m.embedding_, m.grid_shape_) for m in runs])
            old, new = np.mean(lengths, axis=1)
            p = ks_2samp(*lengths).pvalue
            print_row(name, normalize, f"{old:.0f}", f"{new:.0f}", f"{old / new:.2f}", f"{p:.0e}")


def quality(options: argparse.Namespace) -> None:
    wine = load_wine()
    sets = {
        "square": make_square(random_state=0),
        **{name: fcps(options.data, name) for name in ("hepta", "chainlink")},
        "iris": load_iris(return_X_y=True),
        "wine": (scale(wine.data), wine.target),
    }
    acc = EmergentACC(), EmergentACC(use_ants=False), EmergentACC(radius=2)
    models = LumerFaieta(), *acc, EmergentACC(objective="traditional"), ATTA(), A4C(), PreyModel()
    print_row("ARI / trustworthiness (clusters)", *sets)
    for model in models:
        print_row(f"`{model}`", *(scores(model, X, y, options.seeds) for X, y in sets.values()))


def emergence(options: argparse.Namespace) -> None:
    """U*C's clusters of every small set in the folders, from seeds that tuning did not use."""
    for folder in filter(None, (options.data, options.shapes)):
        table = {}
        for path in sorted(folder.glob("*.csv")):
            X, y = fcps(folder, path.stem)
            if len(X) <= MOST_ROWS:
                runs = {name: fits(MAPS[name], X, options.seeds, 100) for name in options.maps}
                table[path.stem] = {
                    (name, seed): adjusted_rand_score(y, model.labels_)
                    for name in runs
                    for seed, model in enumerate(runs[name])
                }
        frame = pd.DataFrame(table).T
        frame.loc["mean"] = frame.mean()
        means = frame.T.groupby(level=0).mean().T
        print(frame.round(2).to_string(), means.round(2).to_string(), sep="\n", flush=True)


def variants(options: argparse.Namespace) -> None:
    X, y = make_four_gaussians(random_state=0)
    print_row("LumerFaieta", "ARI / trustworthiness (clusters)")
    for changes in (
        {},
        {"probabilities": "deneubourg", "k2": 0.3},
        {"max_speed": 6},
        {"ant_memory": 8},
        {"switch_after": 100},
        {"max_speed": 6, "ant_memory": 8, "switch_after": 100},
        {"capacity": 3},
        {"use_pheromone": True},
    ):
        name = ", ".join(f"{key}={value!r}" for key, value in changes.items())
        print_row(
            f"`{name}`" if name else "Plain", scores(LumerFaieta(**changes), X, y, options.seeds)
        )


def atta(options: argparse.Namespace) -> None:
    """Handl's F, with the cosine of standardised columns for real data."""
    cosine = ATTA(metric="cosine", scale="standard")
    print_row("Set", "F", "Clusters")
    for name, model, (X, y) in (
        ("square", ATTA(), make_square(random_state=0)),
        ("iris", cosine, load_iris(return_X_y=True)),
        ("wine", cosine, load_wine(return_X_y=True)),
    ):
        found = [(f_measure(y, m.labels_), m.n_clusters_) for m in fits(model, X, options.seeds)]
        print_row(name, *np.mean(found, axis=0).round(2))


def scores(model, X: np.ndarray, y: np.ndarray, n_seeds: int) -> str:
    runs = fits(model, X, n_seeds)
    found = [(adjusted_rand_score(y, m.labels_), trust(X, m), m.n_clusters_) for m in runs]
    return "{:z.2f} / {:.2f} ({:.0f})".format(*np.mean(found, axis=0))


def figures(options: argparse.Namespace) -> None:
    """The paper's figures 2 and 3."""
    X, y = fcps(options.data, "chainlink")
    colours = ring_colours(X, y)
    figure = Figure((13, 2.9), layout="constrained")
    data = figure.add_subplot(1, 5, 1, projection="3d", xticks=[], yticks=[], zticks=[])
    data.scatter(*X.T, c=colours, s=3)
    data.set_title("Chainlink", size=9)
    panels = {
        "Traditional, σ = 3": EmergentACC(objective="traditional", radius=1),
        "Traditional, σ = 7": EmergentACC(objective="traditional", **WIDE),
        "Emergent, shrinking σ": EmergentACC(),
        "ESOM": ESOM(grid_shape=(64, 64)),
    }
    for position, (title, model) in enumerate(panels.items(), 2):
        ax = figure.add_subplot(1, 5, position, xticks=[], yticks=[], aspect=1)
        # Four copies of the toroid, so that a loop around it shows as one unbroken band.
        cells = fits(model, X, 1)[0].embedding_
        for shift in np.ndindex(2, 2):
            ax.scatter(*(cells + 64 * np.array(shift)).T, c=colours, s=2.5, linewidths=0)
        ax.set_title(title, size=9)
    save(figure, options.figures / "ants-chainlink.png")

    iris = load_iris()
    figure = Figure((9, 4), layout="constrained")
    for ax, objective in zip(figure.subplots(1, 2), OBJECTIVES, strict=True):
        (model,) = fits(EmergentACC(objective=objective), iris.data, 1)
        species = pd.Series(iris.target_names[iris.target], name="species")
        plot_landscape(model, species, ax=ax, legend=objective == OBJECTIVES[-1])
        ax.set_title(f"{objective.capitalize()}: {model.n_clusters_} clusters", size=10)
    save(figure, options.figures / "ants-iris.png")


def ring_colours(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A hue for each ring, which darkens and lightens once on the way round it."""
    colours = np.zeros((len(X), 4))
    for ring, hue in zip(np.unique(y), ("Blues", "Oranges"), strict=True):
        along = X[y == ring, 1]  # both rings extend along this axis
        colours[y == ring] = colormaps[hue](0.35 + 0.65 * (along - along.min()) / np.ptp(along))
    return colours


def save(figure: Figure, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90, bbox_inches="tight")
    Image.open(path).convert("RGB").quantize(96).save(path, optimize=True)


PARTS = {part.__name__: part for part in (experiment, figures, emergence, quality, variants, atta)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="FCPS as NAME.csv, with `class`")
    parser.add_argument("--shapes", type=Path, help="further sets for `emergence`, in that form")
    parser.add_argument(
        "--maps", nargs="+", choices=MAPS, default=list(MAPS), help="for `emergence`"
    )
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--runs", type=int, default=11, help="fewer cannot reach p < 1e-5")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--figures", type=Path, default=Path(__file__).parents[1] / "docs/figures")
    options = parser.parse_args()
    for name in options.only:
        PARTS[name](options)
        print()
