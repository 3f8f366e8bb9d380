# Framingham Offspring, exams 3, 6 and 8, as Hong 2023 defines them. Each table is found by its dbGaP
# number (phs000007) or else its BioLINCC name. Not yet run on the real files. Days count from exam 1.
label: Framingham Offspring
restricted: true
id: [shareid, PID]
partial: true

tables:
  # pht009761 replaces pht006027. It comes last, since in older releases it holds only the Omni cohort.
  wkthru: {find: pht006027 | vr_wkthru_ex09_1_* | vr_wkthru_ex10_1b_* | pht009761, keep: &offspring IDTYPE = 1}
  dates: {find: pht003099 | vr_dates_*, keep: *offspring}
  diab: # The releases up to exam 10 also hold the Omni cohort.
    find: pht000041 | vr_diab_ex09_1_* | vr_diab_ex10_1b_*
    may_lack: IDTYPE
    keep: IDTYPE is null or IDTYPE = 1
  ex2: {find: pht000031 | ex1_2d*}
  ex3: {find: pht000032 | ex1_3d*}
  ex6: {find: pht000035 | ex1_6d*}
  ex8: {find: pht000747 | e_exam_ex08_1_*}
  meds8: {find: pht000828 | vr_meds_ex08_1_*, rows: many}
  soe: {find: pht000309 | vr_soe_20*, keep: *offspring, rows: many}
  survcvd: {find: pht003316 | vr_survcvd_*, keep: *offspring}
  survdth: {find: pht003317 | vr_survdth_*, keep: *offspring}
  svstk: {find: pht006023 | vr_svstk_*, keep: *offspring}
  svstktia: {find: pht006024 | vr_svstktia_*, keep: *offspring}

# Codes of soe.EVENT: 1-5 and 9 infarction; 6 angina; 7 coronary insufficiency; 11 and 13-17 stroke;
# 12 TIA; 25 death from stroke; 30 and 39 claudication; 40, 41 and 49 heart failure.
helpers:
  cvd_by_exam:
    {table: soe, where: "EVENT in (1, 2, 3, 4, 5, 6, 7, 9, 30, 39, 40, 41, 49) and DATE <= baseline", take: any}
  stroke_or_tia_by_exam:
    {table: soe, where: "EVENT in (11, 12, 13, 14, 15, 16, 17, 25) and DATE <= baseline", take: any}
  next_stroke:
    {table: soe, where: "EVENT in (11, 13, 14, 15, 16, 17, 25) and DATE > baseline", take: min, from: DATE}

variables:
  sex: {from: dates.sex, map: {1: male, 2: female}}
  race: {value: white}
  education: # B43 is years of school.
    sql: >-
      case when ex2.B43 < 12 then 'less_than_high_school' when ex2.B43 < 13 then 'high_school'
      when ex2.B43 < 16 then 'some_college' when ex2.B43 >= 16 then 'college' end
  prior_mi: {table: soe, where: "EVENT in (1, 2, 3, 4, 5, 9) and DATE <= baseline", take: any}
  prior_cvd: {sql: cvd_by_exam or (survcvd.cvd = 1 and survcvd.cvddate <= 0), if_missing: no}
  prior_stroke: # As in the authors' code, the last condition passes over a TIA in someone who later had a stroke.
    sql: >-
      stroke_or_tia_by_exam or (svstk.stroke = 1 and svstk.strokedate <= 0)
      or (svstktia.stroke_tia = 1 and svstk.stroke = 0 and svstktia.stroketiadate <= 0)
    if_missing: no
  egfr: {formula: ckd_epi_2021}

exams:
  exam_3: # It asked no general health and measured no creatinine.
    baseline: DATE3
    days_if_next_missed: 4096
    variables:
      age: AGE3
      sbp: {mean: [ex3.C184, ex3.C286]}
      bp_treatment: HRX3
      total_cholesterol: TC3
      hdl: {from: HDL3, missing_outside: &hdl [10, 140]}
      smoker: CURRSMK3
      diabetes: diab.CURR_DIAB3
      atrial_fibrillation: ex3.C302
      bmi: BMI3
      statin: {value: no} # Statins were not yet sold.
      lipid_treatment: {sql: ex3.C26 = 1} # 2 is "not now" and 3 is "maybe".
  exam_6:
    baseline: DATE6
    variables:
      age: AGE6
      general_health: {from: ex6.F087, map: {1: excellent, 2: good, 3: fair, 4: poor}}
      sbp: {mean: [ex6.F476, ex6.F576]}
      bp_treatment: HRX6
      total_cholesterol: TC6
      hdl: {from: HDL6, missing_outside: *hdl}
      smoker: CURRSMK6
      diabetes: diab.CURR_DIAB6
      atrial_fibrillation: {sql: ex6.F584 = 6}
      bmi: BMI6
      creatinine: CREAT6 # Its median is 1.14, against 0.87 at exam 8, so it is probably not standardized.
      statin: {sql: ex6.F212 = 1}
      lipid_treatment: {sql: "1 in (ex6.F209, ex6.F210, ex6.F211, ex6.F212, ex6.F213)"}
  exam_8:
    baseline: DATE8
    variables:
      age: AGE8
      general_health: {from: ex8.H714, map: {4: excellent, 3: very_good, 2: good, 1: fair, 0: poor}}
      sbp: {mean: [ex8.H111, ex8.H233]}
      bp_treatment: HRX8
      total_cholesterol: TC8
      hdl: {from: HDL8, missing_outside: *hdl}
      smoker: CURRSMK8
      diabetes: diab.CURR_DIAB8
      atrial_fibrillation: {sql: ex8.H309 = 6}
      bmi: BMI8
      creatinine: CREAT8
      statin:
        table: meds8
        where: regexp_matches(upper(concat(atc_cod1, ' ', atc_cod2, ' ', atc_cod3, ' ', atc_cod4)), 'C10(AA|BA|BX)')
        take: any
      lipid_treatment:
        table: meds8
        where: regexp_matches(upper(concat(atc_cod1, ' ', atc_cod2, ' ', atc_cod3, ' ', atc_cod4)), 'C10(A[ABCDX]|BA|BX)')
        take: any

outcomes:
  stroke:
    label: Stroke
    end: {sql: "greatest(coalesce(survdth.DATEDTH, survdth.LASTCON), next_stroke)"}
    event_at: {sql: next_stroke}
    competing_at: survdth.DATEDTH
    exclude: zero_or_negative
    cut_at_next_exam: true
