"""The gate between a candidate and production."""

from collections.abc import Callable

from crowdpulse.artifacts import Store
from crowdpulse.errors import CrowdpulseError, InputError
from crowdpulse.evaluation.progress import Progress
from crowdpulse.scoring.models import Model, Models, method_and_preset
from crowdpulse.training.held_out import Figure, HeldOutSet


class WorseModelError(CrowdpulseError):
    """The candidate stays in the store, and the current model stays current."""


def promote_if_no_worse(
    store: Store,
    name: str,
    number: int,
    held_out: HeldOutSet,
    progress: Progress,
    tell: Callable[[str], None],
) -> None:
    """No figure may be worse than the current model's. With no usable one, the candidate need only run."""
    method, preset = method_and_preset(name)
    models, history = Models(store), store.models.history(name)
    candidate = models.numbered(method, preset, number)
    held_out.check_unseen(candidate.artifact.metadata.get("data_sha256", {}))
    compared: list[Model] = [candidate]
    try:
        compared.append(models.numbered(method, preset, history[-1] if history else None))
    except InputError as error:
        tell(f"There is no usable current model to compare with. {error}")
    scores = held_out.score(method, preset, compared, progress)
    for model, figures in zip(compared, scores, strict=True):
        tell(f"{model.version} on {held_out.name}: {', '.join(f'{f.name} {f.value:g}' for f in figures)}")
    if worse := _losses(scores[0], scores[-1]):
        raise WorseModelError(
            f"{name}@{number} was not promoted: it is worse than {compared[-1].version} on {held_out.name} "
            f"({worse}). To promote it all the same, run: crowdpulse models promote {name} {number}"
        )
    store.models.promote(name, number, unless_changed_from=history)


def _losses(candidate: list[Figure], current: list[Figure]) -> str:
    pairs = zip(candidate, current, strict=True)
    return "; ".join(
        f"{new.name} {new.value:g} against {old.value:g}" for new, old in pairs if new.worse_than(old)
    )
