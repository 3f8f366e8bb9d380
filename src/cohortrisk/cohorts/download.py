"""Fetch a shipped cohort's public files."""

import os
from collections.abc import Collection
from pathlib import Path

import pooch
from tqdm import tqdm

from cohortrisk.cohorts.mapping import Mapping
from cohortrisk.cohorts.sources import manifest, public_files
from cohortrisk.config.settings import load
from cohortrisk.config.shipped import shipped_files
from cohortrisk.config.yaml_files import read_yaml
from cohortrisk.errors import InputError

RETRIES = 3
_TRANSPORT_START, _TRANSPORT_RECORD = b"HEADER RECORD", 80


def download_to_cache(mapping: Mapping, files: Collection[str] = ()) -> Path:
    """The folder in the user's cache that holds the mapping's files, once any that it lacked are fetched."""
    folder = pooch.os_cache("cohortrisk") / str(mapping.download)
    download(mapping, folder, files)
    return folder


def download(mapping: Mapping, folder: Path, files: Collection[str] = ()) -> None:
    """Fill the folder with these of the cohort's files, or else the mapping's, keeping any whose checksums are right.

    A file that its publisher revises in place has no checksum in the manifest.
    """
    shipped = shipped_files("cohorts").get(mapping.download or "")
    if not mapping.download or not shipped or mapping != load(Mapping, shipped):
        raise InputError("Only a shipped mapping may download. Replace `download` with `folder: PATH`.")
    files = files or public_files(mapping)
    entries = [entry for entry in manifest(mapping.download) if entry["file"] in files]
    mirror = os.environ.get("COHORTRISK_MIRROR", "").rstrip("/")
    urls = {entry["file"]: f"{mirror}/{entry['file']}" if mirror else entry["url"] for entry in entries}
    cache = pooch.Pooch(
        folder,
        base_url="",
        registry={entry["file"]: f"sha256:{entry['sha256']}" if entry["sha256"] else None for entry in entries},
        urls=urls,
        retry_if_failed=RETRIES,
    )
    pooch.get_logger().setLevel("WARNING")
    fetcher = pooch.HTTPDownloader(chunk_size=1 << 16)
    for entry in tqdm(entries, desc=f"Downloading {read_yaml(shipped)['label']}", unit="file"):
        try:
            cache.fetch(entry["file"], downloader=fetcher)
            if not entry["sha256"] and not _is_whole(folder / entry["file"]):
                (folder / entry["file"]).unlink()
                raise OSError(0, "what came is not a whole data file")
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or "it cannot be reached"
            if type(error) is ValueError:
                reason = "its checksum is not that of the release that the mapping was written for"
            raise InputError(
                f"{urls[entry['file']]} was not downloaded: {reason}. Run again to resume, or fetch the files "
                f"elsewhere and name their folder, as in `data: {{{mapping.download}: FOLDER}}`."
            ) from None


def _is_whole(path: Path) -> bool:
    """Without a checksum, a server's error page or a part of a file would otherwise stay in the cache."""
    content = path.read_bytes()
    if path.suffix.lower() == ".xpt":
        return content.startswith(_TRANSPORT_START) and len(content) % _TRANSPORT_RECORD == 0
    return content.lstrip()[:1] not in (b"", b"<")
