"""`cohortrisk pool`: pool the results that several sites sent."""

from pathlib import Path
from tempfile import TemporaryDirectory

from cohortrisk.errors import InputError
from cohortrisk.files.delivery import Receipt, deliver
from cohortrisk.report.pooled_report import write_pooled
from cohortrisk.report.sent_results import check_comparable, read_folders

_OWNER = "pool"


def pool(folders: list[Path], output: Path) -> None:
    sites = read_folders(folders)
    check_comparable(sites)
    earlier = Receipt.read(output)
    if (earlier and earlier.study_file_id != _OWNER) or (output / "study.json").exists():
        raise InputError(f"{output} holds a study's results, which pooling would replace. Choose another --output.")
    if earlier and sites[0].study.simulated and not earlier.simulated:
        raise InputError(f"{output} holds a pool of real data, and these are simulated. Choose another --output.")
    with TemporaryDirectory() as draft:
        write_pooled(sites, Path(draft))
        deliver([Path(draft)], output, Receipt(_OWNER, sites[0].study.simulated))
    print(f"Pooled {len(sites)} sites into {output / 'pooled.tsv'} and {output / 'report.html'}.")
