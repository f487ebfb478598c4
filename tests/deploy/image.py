"""Builds an image with buildah, on a base made from this machine's own Debian mirror."""

import json
import os
import platform
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.deploy.commands import DEPLOY, ROOT, run

CA_BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


@dataclass
class Buildah:
    program: str
    folder: Path

    def __call__(self, *arguments):
        storage = (f"--root={self.folder}/root", f"--runroot={self.folder}/run", "--storage-driver=vfs")
        return run(
            self.program, *storage, *arguments, env=os.environ | {"BUILDAH_ISOLATION": "chroot"}
        ).strip()


@dataclass
class Image:
    buildah: Buildah
    container: str
    root: Path
    config: dict


def build_base(buildah, debootstrap):
    release = platform.freedesktop_os_release()["VERSION_CODENAME"]
    sources = run("apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)")
    mirror = re.search(rf"^{release} (\S+)", sources, re.MULTILINE)[1]
    container = buildah("from", "scratch")
    root = Path(buildah("mount", container))
    run(
        debootstrap,
        "--variant=minbase",
        "--include=python3,python3-venv,ca-certificates",
        release,
        root,
        mirror,
    )
    for unused in ("var/cache/apt", "var/lib/apt/lists", "usr/share/doc", "usr/share/locale"):
        shutil.rmtree(root / unused)  # vfs copies the whole image at every stage
    for bytecode in list(root.glob("usr/lib/python3*/**/__pycache__")):
        shutil.rmtree(bytecode)  # the official base has none
    buildah("commit", "--rm", container, "base")


def build(buildah, target):
    options = [
        "--format=docker",
        "--pull-never",
        "--build-arg=BASE_IMAGE=localhost/base",
        *pip_settings(buildah),
    ]
    buildah("build", *options, f"--file={DEPLOY}/Dockerfile", f"--target={target}", f"--tag={target}", ROOT)
    container = buildah("from", "--pull-never", f"localhost/{target}")
    config = json.loads(buildah("inspect", container))["Docker"]["config"]
    return Image(buildah, container, Path(buildah("mount", container)), config)


def pip_settings(buildah):
    """Mounts that give the build this machine's package index and authorities, and leave nothing in the image."""
    listed = dict(re.findall(r"\.([\w-]+)='(.*)'", run(sys.executable, "-m", "pip", "config", "list")))
    kept = (f"{name} = {listed[name]}" for name in ("index-url", "default-timeout") if name in listed)
    settings = buildah.folder / "pip.conf"
    settings.write_text("\n".join(["[global]", f"cert = {CA_BUNDLE}", *kept]))
    return [
        f"--volume={settings}:/etc/pip.conf:ro",
        f"--volume={listed.get('cert', CA_BUNDLE)}:{CA_BUNDLE}:ro",
    ]
