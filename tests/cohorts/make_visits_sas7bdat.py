"""Write visits.sas7bdat beside this file. pyreadstat cannot write that format, so ReadStat's `readstat` converts it."""

import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pyreadstat

VISITS = pd.DataFrame(
    {
        "MRN": [12345678901.0, 12345678902.0, 7.0],
        "Age": [50.0, 61.0, 70.0],
        "Sex": ["female", "male", ""],
        "TC": [5.25, None, 4.5],
        "Clinic": ["São José", "North", "North"],
        "Visit": [18264.0, 18627.0, 0.0],  # 2 January 2010, 31 December 2010 and 1 January 1960.
        "Seen": [18294.0, 19627.0, 0.0],
        "How": [1.0, 0.0, 2.0],
    }
)

with tempfile.TemporaryDirectory() as folder:
    stata, target = Path(folder, "visits.dta"), Path(__file__).with_name("visits.sas7bdat")
    pyreadstat.write_dta(VISITS, str(stata))
    target.unlink(missing_ok=True)
    subprocess.run(["readstat", stata, target], check=True)
