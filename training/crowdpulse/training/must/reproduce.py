"""`crowdpulse reproduce must`: the paper's ablations at the default size, and one for each departure from it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from crowdpulse.artifacts import Artifact
from crowdpulse.evaluation import simulated
from crowdpulse.evaluation.accuracy import evaluate
from crowdpulse.evaluation.labels import read_labels
from crowdpulse.evaluation.markdown import figure, markdown
from crowdpulse.scoring.models import Model, packaged_model
from crowdpulse.stage.presets import DEFAULT, PAPER
from crowdpulse.training.jobs import Job
from crowdpulse.training.must.examples import gather
from crowdpulse.training.must.recipe import RECIPES, Recipe, recipe_for
from crowdpulse.training.must.replaying import Replay
from crowdpulse.training.must.train import prepare, train_on
from crowdpulse.v1.gateway_pb2 import StreamSettings

ABLATION_EPOCHS = 4
DATA_SETS = {"UMN": "umn", "Ped2": "ped2"}
PUBLISHED_UMN_ACCURACY = {  # the paper's Table 5
    "whole": 0.9940,
    "no PCA": 0.9858,
    "appearance only": 0.9554,
    "motion only": 0.9678,
    "one scale": 0.9480,
}

SIMULATED_CLIPS = 3
SIMULATED_FPS = 10
SIMULATED_SIZE = (320, 208)
LEARN_SECONDS = 6.0
ONSET_SECONDS = 9.0


def reproduce(job: Job) -> str:
    shorter = {} if job.quick else {"epochs": str(ABLATION_EPOCHS)}
    job = replace(job, options={**shorter, **job.options})
    recipe = recipe_for(job, DEFAULT.name)
    prepare(recipe)
    with TemporaryDirectory() as folder:
        data_sets = {name: (path, Replay()) for name, path in _labels(job, Path(folder)).items()}
        rows = [_row(name, artifact, data_sets, job) for name, artifact in _variants(recipe, job)]
    columns = [f"{name} {column}" for name in data_sets for column in ("AUC", "accuracy", "false events")]
    return "\n\n".join(
        [
            f"## MuST-POS on {' and '.join(data_sets)}",
            f"This method alone. Networks are trained on the simulator, for {recipe.epochs} epochs.",
            markdown(["Variant", *columns, "Paper's UMN accuracy"], rows),
        ]
    )


def _labels(job: Job, folder: Path) -> dict[str, Path]:
    if job.data and not job.quick:
        paths = {name: job.data / subfolder / "labels.csv" for name, subfolder in DATA_SETS.items()}
        for path in paths.values():
            read_labels(path)  # a wrong folder is refused before minutes of training
        return paths
    seeds = range(job.seed, job.seed + (1 if job.quick else SIMULATED_CLIPS))
    escapes = [simulated.escape(seed, ONSET_SECONDS, SIMULATED_FPS, SIMULATED_SIZE) for seed in seeds]
    return {"simulated escapes": simulated.film_labelled(escapes, LEARN_SECONDS, folder)}


def _variants(recipe: Recipe, job: Job) -> Iterator[tuple[str, Artifact]]:
    yield "as shipped", packaged_model("must", DEFAULT.name).artifact
    job = replace(job, data=None)  # the data sets are never trained on
    examples = gather(recipe, job)
    whole = train_on(examples, recipe, job)
    yield "whole", whole
    yield "no PCA", _with_card(whole, components=None)
    yield "the SVM's own boundary", _with_card(whole, calibrated=False)
    paper = RECIPES[PAPER.name]
    as_published = replace(
        recipe, learns_speed=False, kernel_l2=paper.kernel_l2, initial_gain=paper.initial_gain
    )
    for name, variant in {
        "appearance only": replace(recipe, widths={"appearance": recipe.widths["appearance"]}),
        "motion only": replace(recipe, widths={"temporal": recipe.widths["temporal"]}),
        "one scale": replace(recipe, scales=recipe.scales[-1:]),
        "averaged over the picture": replace(recipe, pool_over_people=False),
        "constant label": as_published,
        "untrained": replace(as_published, epochs=0),
    }.items():
        yield name, train_on(examples, variant, job)


def _with_card(artifact: Artifact, **changes: object) -> Artifact:
    return Artifact(artifact.arrays, artifact.metadata | {"card": artifact.metadata["card"] | changes})


def _row(name: str, artifact: Artifact, data_sets: dict[str, tuple[Path, Replay]], job: Job) -> list[str]:
    row, model = [name], Model(name, artifact)
    for number, (path, replay) in enumerate(data_sets.values()):
        job.progress(f"Judging: {name}", number / len(data_sets))
        figures = evaluate(path, StreamSettings(methods=["must"]), replay.connect(model)).fused
        row += [figure(figures.auc, ".4f"), figure(figures.accuracy, ".3f"), str(figures.false_events)]
    return [*row, figure(PUBLISHED_UMN_ACCURACY.get(name), ".3f")]
