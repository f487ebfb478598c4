"""`crowdpulse learn`."""

from typing import Annotated

import typer

from crowdpulse.cli import options


def learn(
    sources: Annotated[list[str], typer.Argument(metavar="SOURCE...", help="Recordings of normal life.")],
    camera: Annotated[str, options.option("camera", "The camera that they come from.", "ID")],
    store: options.Store = None,
    methods: options.Methods = None,
    preset: options.Preset = options.PresetName.DEFAULT,
    fps: options.Fps = None,
) -> None:
    """Make a camera's profile from recordings. It replaces the current one, which is kept as an older version."""
    from crowdpulse.artifacts import Store, check_name
    from crowdpulse.cli import terminal
    from crowdpulse.client.frames import FrameEncoder
    from crowdpulse.gateway.learning import Learner
    from crowdpulse.gateway.links import in_process
    from crowdpulse.gateway.opening import save_profile
    from crowdpulse.report import words
    from crowdpulse.scoring.models import Models
    from crowdpulse.stage.threads import use_one_thread
    from crowdpulse.video.sources import open_source

    use_one_thread()
    check_name(camera)
    opened_store = Store(store)
    learner = Learner(options.stream_settings(methods, preset), in_process(Models(opened_store)))
    for location in sources:  # a mistyped last name should not cost hours
        open_source(location, fps).close()
    for location in sources:
        with open_source(location, fps) as source:
            learner.learn(map(FrameEncoder(learner.plan).encode, terminal.frames_with_progress(source)))
        if source.warning:
            terminal.note(f"crowdpulse: {source.warning}")
    version = save_profile(opened_store, camera, learner.profile())
    print(
        f"Learned {words.duration(learner.learned_seconds)} of {camera}: version {version} in {opened_store.location}"
    )
