"""The shipped mappings, on typed tables whose right rows follow from the cohorts' documentation."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from cohorts_helpers import cells, days, shipped

from cohortrisk.cohorts.harmonize import harmonize


def frame(columns, rows):
    """A table with these columns, from rows written as `NAME=value ...`; other cells are empty."""
    typed = [dict(cell.split("=") for cell in row.split()) for row in rows]
    assert {name for row in typed for name in row} <= {*columns.split()}
    return pd.DataFrame(typed, columns=columns.split())


def write_dbgap(folder, identifier, tables):
    """Tables by pht number, as columns and rows. The person `b` is in a second consent group."""
    for number, (columns, *rows) in tables.items():
        table = frame(f"{identifier} {columns}", [f"{identifier}={row}" for row in rows])
        for consent, members in enumerate([table[table[identifier] != "b"], table[table[identifier] == "b"]], 1):
            head = "# Study accession: phs000001.v1.p1\n#\n\n##\tphv1\n"
            path = folder / f"phs000001.v1.pht{number:06}.v1.p1.c{consent}.TABLE.HMB.txt"
            path.write_text(head + members.to_csv(sep="\t", index=False))


def assert_columns(table, **expected):
    assert {name: cells(table[name]) for name in expected} == expected


def write_biolincc(folder, identifier, tables, names):
    for name, (columns, *rows) in zip(names, tables.values(), strict=True):
        typed = frame(f"{identifier} {columns}", [f"{identifier}={row}" for row in rows])
        typed.to_csv(folder / f"{name}.csv", index=False)


FRAMINGHAM_NAMES = {
    "BioLINCC to exam 9": "vr_wkthru_ex09_1_1001d vr_dates_2019_a_1175d vr_diab_ex09_1_1002d ex1_2d_v3 ex1_3d_v1"
    " ex1_6d_v1 e_exam_ex08_1_0005d vr_meds_ex08_1_0280d vr_soe_2020_a_1340d vr_survcvd_2019_a_1334d"
    " vr_survdth_2019_a_1337d vr_svstk_2019_a_1335d vr_svstktia_2019_a_1336d",
    "BioLINCC to exam 10": "vr_wkthru_ex10_1b_1488d vr_dates_2022_a_1487d vr_diab_ex10_1b_1489d ex1_2d_v3 ex1_3d_v1"
    " ex1_6d_v1 e_exam_ex08_1_0005d vr_meds_ex08_1_0280d VR_SOE_2022_A_1424D vr_survcvd_2021_a_1453d"
    " vr_survdth_2021_a_1452d vr_svstk_2021_a_1455d vr_svstktia_2019_a_1336d",
}


@pytest.mark.parametrize("release", ["dbGaP", "dbGaP to exam 10", *FRAMINGHAM_NAMES])
def test_framingham_in_each_release(tmp_path, release):
    stems = ["DATE", "AGE", "CURRSMK", "TC", "HDL", "HRX", "BMI"]
    workthrough = " ".join(f"{stem}{exam}" for stem in stems for exam in (3, 6, 8))
    tables = {
        6027: [
            f"IDTYPE CREAT6 CREAT8 {workthrough}",
            "a IDTYPE=1 DATE3=4000 DATE6=8500 DATE8=12000 AGE3=45 AGE6=57 AGE8=67 HDL3=9 HDL6=50 HDL8=141 TC3=200"
            " CURRSMK3=1 CURRSMK6=0 HRX8=1 CREAT8=0.7",
            "b IDTYPE=1 DATE3=4100 AGE3=50",
            "c IDTYPE=1 DATE6=8000 AGE6=60",
            "d IDTYPE=1 DATE8=12100 AGE8=70",
        ],
        3099: ["idtype sex", "a idtype=1 sex=2", "b idtype=1 sex=1", "c idtype=1 sex=1", "x idtype=0 sex=1"],
        41: ["CURR_DIAB3 CURR_DIAB6 CURR_DIAB8", "a CURR_DIAB3=0 CURR_DIAB6=0 CURR_DIAB8=1"],
        31: ["B43", "a B43=16", "b B43=12", "c B43=11", "d B43=13"],
        32: ["C184 C286 C302 C26", "a C184=120 C286=130 C302=1 C26=2", "b C286=140 C302=0 C26=1"],
        35: ["F087 F476 F576 F584 F209 F210 F211 F212 F213", "a F087=2 F584=6 F212=1", "c F584=1 F212=2 F209=1"],
        747: ["H714 H111 H233 H309", "a H714=4 H111=110 H233=112 H309=0", "d H714=0"],
        828: ["atc_cod1 atc_cod2 atc_cod3 atc_cod4", "a atc_cod1=B01AC06", "a atc_cod2=C10AA05", "d atc_cod1=C10AB05"],
        309: [
            "IDTYPE EVENT DATE",
            "a IDTYPE=1 EVENT=6 DATE=8500",
            "a IDTYPE=1 EVENT=2 DATE=8501",
            "a IDTYPE=1 EVENT=11 DATE=9000",
            "b IDTYPE=1 EVENT=13 DATE=9000",
            "c IDTYPE=1 EVENT=12 DATE=7000",
            "d IDTYPE=1 EVENT=25 DATE=13100",
        ],
        3316: ["idtype cvd cvddate", "b idtype=1 cvd=1 cvddate=-40"],
        3317: [
            "idtype DATEDTH LASTCON",
            "a idtype=1 LASTCON=15000",
            "b idtype=1 LASTCON=15000",
            "c idtype=1 DATEDTH=14000 LASTCON=13000",
            "d idtype=1 DATEDTH=13100",
        ],
        6023: ["idtype stroke strokedate", "b idtype=1 stroke=1 strokedate=9000", "d idtype=1 stroke=0"],
        6024: ["idtype stroke_tia stroketiadate", "d idtype=1 stroke_tia=1 stroketiadate=0"],
    }
    if release.endswith("exam 10"):  # These tables also hold the Omni cohort.
        tables[6027].append("z IDTYPE=7 DATE3=2000 AGE3=50")
        tables[41] = [f"IDTYPE {tables[41][0]}", f"{tables[41][1]} IDTYPE=1", "b IDTYPE=7 CURR_DIAB3=1"]
    if release == "dbGaP":
        write_dbgap(tmp_path, "shareid", tables | {9761: ["IDTYPE AGE1", "z IDTYPE=7 AGE1=50"]})
    elif release == "dbGaP to exam 10":
        write_dbgap(tmp_path, "shareid", {9761: tables.pop(6027)} | tables)
    else:
        write_biolincc(tmp_path, "PID", tables, FRAMINGHAM_NAMES[release].split())
    table = harmonize(shipped("framingham"), tmp_path).table
    assert_columns(
        table,
        id=list("aaabcd"),
        exam=["exam_3", "exam_6", "exam_8", "exam_3", "exam_6", "exam_8"],
        age=[45, 57, 67, 50, 60, 70],
        sex=["female"] * 3 + ["male", "male", None],
        race=["white"] * 6,
        education=["college"] * 3 + ["high_school", "less_than_high_school", "some_college"],
        general_health=[None, "good", "excellent", None, None, "poor"],
        sbp=[125, None, 111, 140, None, None],
        hdl=[None, 50, None, None, None, None],
        smoker=[1, 0, None, None, None, None],
        diabetes=[0, 0, 1, None, None, None],
        atrial_fibrillation=[1, 1, 0, 0, 0, None],
        prior_mi=[0, 0, 1, 0, 0, 0],
        prior_cvd=[0, 1, 1, 1, 0, 0],
        prior_stroke=[0, 0, 1, 0, 1, 1],
        statin=[0, 1, 1, 0, 0, 0],
        lipid_treatment=[0, 1, 1, 1, 1, 1],
    )
    assert table["egfr"][2] == pytest.approx(142 * 0.9938**67 * 1.012)
    assert days(table, "stroke") == [4500, 500, 3000, 4096, 6000, 1000]
    assert cells(table["_status:stroke"]) == [0, 1, 0, 0, 2, 1]


@pytest.mark.parametrize(("year", "visit_4"), [(16, 4065), (18, 4065), (18, 12813)])
def test_aric_in_each_release(tmp_path, year, visit_4):
    events = [
        "INDPP16 FTDPP16 INISC16 FTISC16 INHEM16 FTHEM16 INCHM16 FT16CHM MI16 FUMI16 INC16 FUINC16 INCHF16"
        " C7_FUTIMEHF DEAD16 FUDTH16",
        "a INDPP16=1 FTDPP16=5000 INCHM16=1 FT16CHM=4000 INISC16=0 FTISC16=3500 MI16=1 FUMI16=3000"
        " DEAD16=1 FUDTH16=6000",
        "b INDPP16=0 FTDPP16=2000 DEAD16=1 FUDTH16=2000",
        "c INISC16=1 FTISC16=3200 INCHF16=1 C7_FUTIMEHF=100 DEAD16=0 FUDTH16=9000",
    ]
    tables = {
        4063: [
            "V1AGE01 GENDER RACEGRP CURSMK01 DIABTS03 HDL01 HYPTMD01 MDDXMI02 HXOFMI02 PRVCHD05 SYMCHD03 ROSEIC03"
            " PREVHF01 RANGNA01 BMI01 STATINCODE01 CHOLMDCODE01",
            "a V1AGE01=50 GENDER=F RACEGRP=B CURSMK01=1 HDL01=45 MDDXMI02=T RANGNA01=1",
            "b V1AGE01=60 GENDER=M RACEGRP=A CURSMK01=T HDL01=A HXOFMI02=1 RANGNA01=4",
            "c V1AGE01=44 GENDER=M RACEGRP=W CURSMK01=0 HDL01=60 RANGNA01=4",
        ],
        4111: ["HOM54 HOM09", "a HOM54=13 HOM09=G", "b HOM54=19 HOM09=E", "c HOM54=20"],
        4192: ["SBPA21", "a SBPA21=A", "b SBPA21=130"],
        4121: ["LIPA01", "a LIPA01=210"],
        4051: ["CHMA09"],
        4037: ["AF", "b AF=1"],
        4197: ["STROKE01 TIA01", "a STROKE01=M TIA01=M", "b STROKE01=N TIA01=Y"],
        visit_4: [
            "V4DAYS V4AGE41 GENDER CURSMK41 DIABTS42 HYPTMD41 MDDXMI41 HXOFMI41 PRVCHD43 BMI41 STATINCODE41"
            " CHOLMDCODE41",
            "a V4DAYS=3300 V4AGE41=59 GENDER=F CURSMK41=0",
            "c V4DAYS=3200 V4AGE41=53 GENDER=M CURSMK41=T",
        ],
        4195: ["SBPD19", "a SBPD19=141"],
        4124: ["LIPD1A LIPD3A", "a LIPD1A=190 LIPD3A=150"],
        4040: ["AF", "a AF=0"],
        4200: ["TIA41", "a TIA41=U"],
        4106: ["HHXD1", "a HHXD1=N"],
        6481: ["SFE1", "a SFE1=2"],
        6442: ["AFINCBY11 FT11AFINC", "a AFINCBY11=1 FT11AFINC=3300", "c AFINCBY11=1 FT11AFINC=3201"],
        6443: [row.replace("16", str(year)) for row in events],
    }
    write_dbgap(tmp_path, "SUBJECT_ID", tables)
    table = harmonize(shipped("aric"), tmp_path).table
    assert_columns(
        table,
        id=list("aabcc"),
        age=[50, 59, 60, 44, 53],
        race=["black", "black", "asian", "white", "white"],
        education=["high_school", "high_school", "some_college", "college", "college"],
        general_health=["good", None, "excellent", None, None],
        sbp=[None, 141, 130, None, None],
        total_cholesterol=[210, 190, None, None, None],
        hdl=[45, None, None, 60, None],
        smoker=[1, 0, None, 0, None],
        atrial_fibrillation=[0, 1, 1, 0, 0],
        prior_mi=[0, 1, 1, 0, 0],
        prior_cvd=[1, 1, 1, 0, 1],
        prior_stroke=[0, 0, 1, 0, 1],
    )
    assert cells(table["_after_baseline:general_health"]) == [None, "very_good", None, None, None]
    assert days(table, "stroke") == [3300, 700, 2000, 3200, None]
    assert cells(table["_status:stroke"]) == [0, 1, 2, 1, None]


@pytest.mark.parametrize("repository", ["dbGaP", "BioLINCC"])
def test_mesa_from_either_repository(tmp_path, repository):
    tables = {
        1116: [
            "age1c gender1 race1c educ1 cig1c dm031c chol1 hdl1 sbp1c htnmed1c afib1c claud1t bmi1c creatin1 sttn1c"
            " lipid1c agatpm1c pmi1 shrtatt1 chrtatt1",
            "a gender1=0 race1c=1 educ1=2 cig1c=2 dm031c=1 agatpm1c=0 pmi1=0 shrtatt1=1 claud1t=1",
            "b gender1=1 race1c=2 educ1=3 cig1c=1 dm031c=2 agatpm1c=412.5 pmi1=9 shrtatt1=8",
            "c race1c=3 educ1=6 cig1c=0 dm031c=3",
            "d race1c=4 educ1=7 dm031c=0",
            "e race1c=1",
        ],
        1118: ["genhel2 e12dyc", "a genhel2=5 e12dyc=600", "b genhel2=1"],
        1123: [
            "prebase fuptt strk strktt dth dthtt dthtype mi mitt chdh chdhtt chda chdatt",
            "a fuptt=3000 strk=1 strktt=900 mi=1 mitt=500 chdh=1 chdhtt=500 chda=1 chdatt=500",
            "b fuptt=2000 strk=0 strktt=2000 dth=1 dthtt=2000 dthtype=2 chda=0 chdatt=2000",
            "c fuptt=1000 dth=1 dthtt=1500 dthtype=2 prebase=chf chda=1 chdatt=300 chdh=0 chdhtt=1000",
            "d fuptt=800 dth=1 dthtt=800 dthtype=1 chda=1 chdatt=800 chdh=1 chdhtt=800",
            "e fuptt=0",
        ],
        1217: ["afib afibtt", "a afib=1 afibtt=10", "b afib=1 afibtt=0"],
    }
    if repository == "dbGaP":
        write_dbgap(tmp_path, "sidno", tables)
    else:
        names = ["mesae1dres20220813", "MESAe2dres06222012", "mesaevthr2015_drepos_20200330", "mesaevaffu10_drepos"]
        tables[1116] = [line.replace("claud1t", "whoros1c") for line in tables[1116]]
        write_biolincc(tmp_path, "MESAID", tables, names)
    table = harmonize(shipped("mesa"), tmp_path).table
    assert_columns(
        table,
        in_dbgap_extract=[1] * 5,
        sex=["female", "male", None, None, None],
        race=["white", "asian", "black", "hispanic", "white"],
        education=["less_than_high_school", "high_school", "some_college", "college", None],
        general_health=[None] * 5,
        smoker=[1, 0, 0, None, None],
        diabetes=[0, 1, 1, 0, None],
        atrial_fibrillation=[0, 1, 0, 0, 0],
        prior_cvd=[1, 0, 1, 0, 0],
        cac=[0, 412.5, None, None, None],
        family_history=[1, 0, 0, 0, 0],
    )
    assert cells(table["_after_baseline:general_health"]) == ["poor", None, None, None, None]
    assert (days(table, "stroke"), cells(table["_status:stroke"])) == ([900, 2000, 1000, 800, None], [1, 1, 0, 2, None])
    assert (days(table, "chd"), cells(table["_status:chd"])) == ([500, 2000, 300, 800, None], [1, 2, 1, 1, None])
    types = ["Myocardial infarction", None, "Angina or revascularization", "CHD death", None]
    assert cells(table["_event_type:chd"]) == types


@pytest.mark.parametrize("dates", ["day counts", "text"])
def test_regards(tmp_path, dates):
    columns = (
        "id InHomeDate Age Gender Race ED_Cat Gen_SR_Health Smoke Diabetes_SR Diab_SRMed_glu Cholest Hdl SBP"
        " Hyper_Meds_SR_now Afib_ECG Afib_SR MI_SR_ECG CAD_SR_ECG Stroke_SR TIA_SR Hyper_SR MI_SR BMI"
        " Creatinine_serum Lipidemia_SR_Meds"
    )
    calc = [
        "id=1 InHomeDate=16000 Gender=F Race=B Smoke=Current Diabetes_SR=N Diab_SRMed_glu=Y Afib_ECG=N Afib_SR=N"
        " CAD_SR_ECG=N Stroke_SR=N TIA_SR=N",
        "id=2 InHomeDate=16100 Gender=M Race=W Smoke=Past Diabetes_SR=N Afib_SR=Y CAD_SR_ECG=N TIA_SR=Y",
        "id=3 InHomeDate=16200 Smoke=Never Diab_SRMed_glu=N Afib_SR=N CAD_SR_ECG=N",
    ]
    events = [
        "id=1 stroke19=1 stroke19dt=16500 death18=1 death18dt=16500",
        "id=2 stroke19=0 stroke19dt=17100 death18=1 death18dt=17100",
        "id=3 stroke19=0 stroke19dt=16200 death18=0 death18dt=16200",
    ]
    tables = {
        "baseline_calculated_variables": frame(columns, calc).assign(
            ED_Cat=["Less than high school", "College graduate and above", ""], Gen_SR_Health=["Very good", "Poor", ""]
        ),
        "stroke_outcome": frame("id stroke19 stroke19dt death18 death18dt", events),
        "baseline_meds": frame("id meds_statin", ["id=1 meds_statin=1", "id=1 meds_statin=1", "id=2 meds_statin=0"]),
    }
    for name, table in tables.items():
        for column in {"InHomeDate", "stroke19dt", "death18dt"} & {*table}:
            numbers = table[column].astype(float)
            as_text = pd.to_datetime(numbers, unit="D", origin="1960-01-01").dt.strftime("%d%b%Y")
            table[column] = as_text if dates == "text" else numbers
        pyreadstat.write_xport(table.fillna(""), str(tmp_path / f"{name}.xpt"))
    table = harmonize(shipped("regards"), tmp_path).table
    assert_columns(
        table,
        race=["black", "white", None],
        education=["less_than_high_school", "college", None],
        general_health=["very_good", "poor", None],
        smoker=[1, 0, 0],
        diabetes=[1, 0, None],
        self_reported_diabetes=[0, 0, None],
        atrial_fibrillation=[0, 1, None],
        prior_cvd=[0, 1, None],
        prior_stroke=[0, 1, 0],
        statin=[1, 0, None],
    )
    assert (days(table, "stroke"), cells(table["_status:stroke"])) == ([500, 1000, 0], [1, 2, 0])


def test_nhanes_agrees_with_a_separately_written_join(shared):
    folder = shared / "data/nhanes"
    table = harmonize(shipped("nhanes"), folder).table.dropna(subset="_status:cvd_death").set_index("id")
    check = pd.read_csv(folder / "crosscheck_adults.csv.gz", dtype={"seqn": str}).set_index("seqn").sort_index()
    assert list(table.index) == list(check.index)

    same_name = "age sbp hdl diabetes smoker bmi hba1c creatinine egfr statin prior_mi prior_stroke"
    theirs = {name: check[name] for name in same_name.split()} | {
        "bp_treatment": check["bp_treated"],
        "total_cholesterol": check["total_chol"],
        "family_history": check["family_history_mi"],
        "cycle": check["cycle_start"],
        "_weight": check["wtmec2yr"] / 5,
        "_cluster": check["psu"],
        "_stratum": check["stratum"],
        "_time:cvd_death": check["followup_months"] / 12,
        "_status:cvd_death": check["died"] * np.where(check["ucod_leading"].isin([1, 5]), 1, 2),
    }
    for name, expected in theirs.items():  # The other join rounds to two decimals.
        np.testing.assert_allclose(table[name].astype(float), expected, atol=0.0051, err_msg=name)
    is_later = (check["cycle_start"] >= 2007).to_numpy()
    np.testing.assert_allclose(table["uacr"][is_later], check["uacr"][is_later], atol=0.0051)
    files = [folder / f"{name}.xpt.gz" for name in ("L16_B", "L16_C", "ALB_CR_D")]
    urine = pd.concat(pd.read_sas(file, format="xport") for file in files)
    urine = urine.set_index(urine["SEQN"].astype(int).astype(str)).reindex(table.index[~is_later])
    slope, shift = np.array([[1.02, 0.36], [1.05, 0.74], [1.01, 0.1]])[np.digitize(urine["URXUCR"], [75, 250])].T
    adjusted = (slope * np.sqrt(urine["URXUCR"]) - shift) ** 2
    np.testing.assert_allclose(table["uacr"][~is_later], 100 * urine["URXUMA"] / adjusted, rtol=1e-6)
    assert list(table["age_top_coded"]) == list(check["age"] == np.where(is_later, 80, 85))
    for name in ("sex", "race"):
        assert cells(table[name]) == cells(check[name])
    assert list(table["general_health"].cat.codes + 1) == list(check["general_health"].fillna(0))
    assert list(table["education"].cat.codes + 2) == list(check["education"].clip(lower=2).fillna(1))

    eligible = table[table["age"].between(40, 79) & (table["prior_cvd"] == 0)]
    deaths = (eligible["_status:cvd_death"] == 1) & (eligible["_time:cvd_death"] <= 10)
    assert (len(eligible), deaths.sum()) == (13_089, 374)
